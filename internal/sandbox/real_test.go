package sandbox_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"runtime"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ebs"
	"github.com/aws/smithy-go"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

// download returns the written blocks of a snapshot, by offset.
func (o operator) download(snapshotID string) (map[int64][]byte, error) {
	client, blocks := ebs.NewFromConfig(o.Config()), map[int64][]byte{}
	list, err := client.ListSnapshotBlocks(o.t.Context(), &ebs.ListSnapshotBlocksInput{SnapshotId: &snapshotID})
	if err != nil {
		return nil, err
	}
	for _, block := range list.Blocks {
		out, err := client.GetSnapshotBlock(o.t.Context(), &ebs.GetSnapshotBlockInput{SnapshotId: &snapshotID, BlockIndex: block.BlockIndex, BlockToken: block.BlockToken})
		o.check(err)
		data, err := io.ReadAll(out.BlockData)
		o.check(errors.Join(err, out.BlockData.Close()))
		blocks[int64(*block.BlockIndex)*fakeaws.BlockSize] = data
	}
	return blocks, nil
}

func (o operator) snapshotHolds(snapshotID, text string) bool {
	blocks, err := o.download(snapshotID)
	o.check(err)
	for _, block := range blocks {
		if bytes.Contains(block, []byte(text)) {
			return true
		}
	}
	return false
}

func TestSnapshotsAreServedAsImagesAndCanBeDamaged(t *testing.T) {
	t.Parallel()
	o := withRealEtcd(t, oneMember)
	o.MustPut("key", "written before")
	set := o.snapshot()
	o.MustPut("key", "written after")
	for text, want := range map[string]bool{"written before": true, "written after": false, "BEGIN PRIVATE KEY": true} {
		if o.snapshotHolds(set[0].id, text) != want {
			t.Errorf("the image holds %q: %t", text, !want)
		}
	}
	o.check(o.Damage(set[0].id, sandbox.EmptyKeys))
	if o.snapshotHolds(set[0].id, "BEGIN PRIVATE KEY") {
		t.Error("the damaged image still holds a key")
	}
	o.swap(set)
	o.scale(1)
	o.wantIdle("error loading key")
}

func TestModelledSnapshotsCannotBeRead(t *testing.T) {
	modelled(t, oneMember, func(t *testing.T, o operator) {
		var refusal smithy.APIError
		if _, err := o.download(o.snapshot()[0].id); !errors.As(err, &refusal) || refusal.ErrorCode() != "AccessDeniedException" {
			t.Errorf("error = %v, want AccessDeniedException", err)
		}
	})
}

func TestEtcdServesClientsAsOnAMaster(t *testing.T) {
	t.Parallel()
	o := withRealEtcd(t, sandbox.Spec{Masters: 1})
	config := o.EtcdCA("events").TLS(o.EtcdCA("events").Client("test"))
	client, err := clientv3.New(clientv3.Config{Endpoints: o.EtcdEndpoints()[1:], TLS: config, Logger: zap.NewNop()})
	o.check(err)
	defer client.Close()
	o.reboot()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	o.MustBeHealthy()
	list, err := client.MemberList(ctx)
	o.check(err)
	if name := list.Members[0].Name; name != "etcd-events-a" {
		t.Errorf("the member is named %s", name)
	}

	address := o.EtcdEndpoints()[1][len("https://"):]
	master := o.Instances(o.MasterGroups[0])[0].PrivateIP
	if runtime.GOOS == "linux" {
		address = master + ":4002"
	}
	handshake := func(serverName string, certificates []tls.Certificate) error {
		conn, err := tls.Dial("tcp", address, &tls.Config{ServerName: serverName, RootCAs: config.RootCAs, Certificates: certificates, MaxVersion: tls.VersionTLS12})
		if err == nil {
			return conn.Close()
		}
		return err
	}
	o.check(handshake("etcd-events-a.internal."+o.Name, config.Certificates))
	if handshake(master, config.Certificates) == nil {
		t.Error("the certificate names the instance's address")
	}
	if handshake("127.0.0.1", nil) == nil {
		t.Error("etcd accepted a client with no certificate")
	}
}
