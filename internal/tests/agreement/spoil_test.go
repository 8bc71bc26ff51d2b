package agreement

import (
	"bytes"
	"crypto/aes"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"go.etcd.io/bbolt"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/protobuf/proto"
	"k8s.io/apiserver/pkg/storage/value"
	aestransformer "k8s.io/apiserver/pkg/storage/value/encrypt/aes"

	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
)

// encryptionKey is an aescbc key whose secret is one byte, repeated.
type encryptionKey struct {
	name string
	fill byte
}

var (
	key1 = encryptionKey{"key1", 'a'}
	key2 = encryptionKey{"key2", 'b'}
)

func (k encryptionKey) secret() []byte { return bytes.Repeat([]byte{k.fill}, 32) }

func (l *lab) setKeys(keys ...encryptionKey) {
	var listed []string
	for _, k := range keys {
		listed = append(listed, fmt.Sprintf("{name: %s, secret: %s}", k.name, base64.StdEncoding.EncodeToString(k.secret())))
	}
	l.SetEncryptionConfig("kind: EncryptionConfiguration\nresources:\n- resources: [secrets]\n" +
		"  providers: [{aescbc: {keys: [" + strings.Join(listed, ", ") + "]}}, {identity: {}}]\n")
	l.Must(l.KopsUpdate())
}

// storeSecret writes the cluster's one Secret as an API server with that key would.
func (l *lab) storeSecret(k encryptionKey) {
	const name = "/registry/secrets/default/password"
	block, err := aes.NewCipher(k.secret())
	l.Must(err)
	sealed, err := aestransformer.NewCBCTransformer(block).TransformToStorage(l.T.Context(), []byte(`{"kind":"Secret"}`), value.DefaultContext(name))
	l.Must(err)
	_, err = l.main().Apply(l.T.Context(), engine.Change{Key: name, Value: append([]byte("k8s:enc:aescbc:v1:"+k.name+":"), sealed...)})
	l.Must(err)
}

func (l *lab) addKey() { l.setKeys(key2, key1) }

func (l *lab) rotateKey() {
	l.addKey()
	l.storeSecret(key2)
	l.setKeys(key2)
}

func (l *lab) replaceKey() { l.setKeys(encryptionKey{key1.name, 'z'}) }

func (l *lab) raiseNoSpace(file []byte) []byte { return l.raise(file, pb.AlarmType_NOSPACE) }

func (l *lab) raiseCorrupt(file []byte) []byte { return l.raise(file, pb.AlarmType_CORRUPT) }

// raise returns a snapshot file with an alarm in it.
func (l *lab) raise(file []byte, kind pb.AlarmType) []byte {
	alarm, err := proto.Marshal(&pb.AlarmMember{MemberID: 'a', Alarm: kind})
	l.Must(err)
	path := filepath.Join(l.T.TempDir(), "db")
	l.Must(os.WriteFile(path, file[:len(file)-sha256.Size], 0o600))
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{NoSync: true})
	l.Must(err)
	err = db.Update(func(tx *bbolt.Tx) error {
		alarms, err := tx.CreateBucketIfNotExists([]byte("alarm"))
		if err != nil {
			return err
		}
		return alarms.Put(alarm, nil)
	})
	l.Must(errors.Join(err, db.Close()))
	file, err = os.ReadFile(path)
	l.Must(err)
	sum := sha256.Sum256(file)
	return append(file, sum[:]...)
}
