package history_test

import (
	"crypto/aes"
	"encoding/base64"
	"os"
	"testing"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	cbor "k8s.io/apimachinery/pkg/runtime/serializer/cbor/direct"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apiserver/pkg/storage/value"
	aestransformer "k8s.io/apiserver/pkg/storage/value/encrypt/aes"

	"github.com/lifeboat/lifeboat/internal/etcddata/disk"
	"github.com/lifeboat/lifeboat/internal/etcddata/disk/disktest"
	"github.com/lifeboat/lifeboat/internal/etcddata/encryption"
	"github.com/lifeboat/lifeboat/internal/etcddata/registry"
	"github.com/lifeboat/lifeboat/internal/etcddata/timeline"
	"github.com/lifeboat/lifeboat/internal/kube/history"
	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/source/reader"
	"github.com/lifeboat/lifeboat/volumes"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// deletedShop returns a history in which a namespace is whole at revision 3, and is then deleted.
func deletedShop(t *testing.T, encode func(json string) string) *reader.History {
	const namespace, settings = "/registry/namespaces/shop", "/registry/configmaps/shop/settings"
	return historyOf(t, []*pb.InternalRaftRequest{
		disktest.Put(namespace, encode(`{"metadata": {"name": "shop"}}`)),
		disktest.Put(settings, encode(`{"metadata": {"name": "settings"}}`)),
		disktest.Put(namespace, encode(`{"metadata": {"name": "shop", "deletionTimestamp": "2026-01-02T14:32:00Z"}}`)),
		remove("configmaps/shop/settings"),
		remove("namespaces/shop"),
	})
}

func historyOf(t *testing.T, log []*pb.InternalRaftRequest) *reader.History {
	v := disktest.New("a")
	v.Log = log
	set := timeline.Set{Name: "set", Members: []disk.Source{disk.OnVolume(os.DirFS(v.Write(t)), "main", "a")}}
	catalog := timeline.Copies{Sets: []timeline.Set{set}, Step: progress.Of(volumes.Cluster{}, "")}
	line, err := catalog.Since(t.Context(), time.Time{}, timeline.MaxLog)
	check(t, err)
	t.Cleanup(line.Close)
	check(t, line.MoveTo(t.Context(), line.Last().Revision))
	return &reader.History{Data: reader.Data{Etcd: line.Etcd}, Timeline: line}
}

func onlyBurst(t *testing.T, in *reader.History, keys *encryption.Keys) *history.Burst {
	t.Helper()
	reader, err := history.NewReader(t.Context(), in, history.Filter{}, keys)
	check(t, err)
	summary, err := reader.Summarize(t.Context())
	check(t, err)
	if len(summary.Bursts) != 1 {
		t.Fatalf("there are %d bursts", len(summary.Bursts))
	}
	return summary.Bursts[0]
}

func TestABurstBeginsWhenANamespaceInCBORIsMarked(t *testing.T) {
	in := deletedShop(t, func(text string) string {
		var fields object.Fields
		check(t, json.Unmarshal([]byte(text), &fields))
		encoded, err := cbor.Marshal(fields)
		check(t, err)
		return registry.CBORMagic + string(encoded)
	})
	if burst := onlyBurst(t, in, nil); burst.Before.Revision != 3 || burst.Unreadable {
		t.Errorf("got %+v", burst)
	}
}

func TestTheStartOfAnEncryptedBurstNeedsTheKey(t *testing.T) {
	secret := make([]byte, 32)
	block, err := aes.NewCipher(secret)
	check(t, err)
	keys, err := encryption.Parse([]byte(`{kind: EncryptionConfiguration, resources: [{providers: [{aescbc: {keys: [{name: k, secret: "` +
		base64.StdEncoding.EncodeToString(secret) + `"}]}}]}]}`))
	check(t, err)
	in := deletedShop(t, func(text string) string {
		sealed, err := aestransformer.NewCBCTransformer(block).TransformToStorage(t.Context(), []byte(text), value.DefaultContext(""))
		check(t, err)
		return "k8s:enc:aescbc:v1:k:" + string(sealed)
	})

	if burst := onlyBurst(t, in, keys); burst.Before.Revision != 3 || burst.Unreadable {
		t.Errorf("with the key, got %+v", burst)
	}
	if burst := onlyBurst(t, in, nil); !burst.Unreadable {
		t.Errorf("without the key, got %+v", burst)
	}
	if burst, err := history.Collapse(t.Context(), in, 0); burst != nil || err != nil {
		t.Errorf("a break would offer %+v, %v", burst, err)
	}
}
