package blocks_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"testing"
	"testing/synctest"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/etcddata/blocks"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

const accessKey, region = "AKIDTEST", "us-east-1"

// readThroughSDK stores an image as a snapshot in an emulated account, and reads it back with the real client.
func readThroughSDK(t *testing.T, image []byte, prepare func(a *fakeaws.Account, snapshotID string)) ([]byte, error) {
	account := fakeaws.New(fakeaws.Settings{Seed: 1})
	defer account.Close()
	content := fakeaws.NewContent(bytes.NewReader(image), int64(len(image)))
	id := account.Region(region).Snapshots.Add(fakeaws.Snapshot{Content: content, Size: 1}).ID
	prepare(account, id)
	device, err := blocks.Open(t.Context(), cloud.EBS(account.Config(accessKey, region)), id)
	if err != nil {
		return nil, err
	}
	defer device.Close()
	stream := device.Stream([]blocks.Range{{Length: int64(len(image))}}, true)
	defer stream.Close()
	return io.ReadAll(stream)
}

func TestReadsFromAnUnkindEBS(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		image := make([]byte, 40*blockSize)
		_, _ = rand.NewChaCha8([32]byte{}).Read(image)
		clear(image[3*blockSize : 9*blockSize])
		got, err := readThroughSDK(t, image, func(a *fakeaws.Account, _ string) {
			a.Configure(func(s *fakeaws.Settings) {
				s.Unkindness = fakeaws.Unkindness{Throttle: 0.1, LostReply: 0.05, EmptyPage: 0.5, CorruptBlock: 0.05, Streak: 4}
			})
		})
		if err != nil || !bytes.Equal(got, image) {
			t.Errorf("read %d bytes: %v", len(got), err)
		}
	})
}

func TestTellsDeniedFromUnreachable(t *testing.T) {
	for name, c := range map[string]struct {
		prepare func(*fakeaws.Account, string)
		denied  bool
	}{
		"may not list": {func(a *fakeaws.Account, _ string) { a.Deny(accessKey, "ebs:ListSnapshotBlocks") }, true},
		"may not get":  {func(a *fakeaws.Account, _ string) { a.Deny(accessKey, "ebs:GetSnapshotBlock") }, true},
		"expired key":  {func(a *fakeaws.Account, _ string) { a.SetKeyState(accessKey, fakeaws.KeyExpired) }, false},
		"gone":         {func(a *fakeaws.Account, id string) { a.Region(region).Snapshots.Delete(id) }, false},
		"unreachable":  {func(a *fakeaws.Account, _ string) { a.Inject(fakeaws.Fault{Action: "GetSnapshotBlock"}) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				_, err := readThroughSDK(t, []byte("data"), c.prepare)
				if !errors.Is(err, blocks.ErrUnavailable) || errors.Is(err, blocks.ErrDenied) != c.denied {
					t.Errorf("got %v", err)
				}
			})
		})
	}
}
