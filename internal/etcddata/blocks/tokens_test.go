package blocks_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/etcddata/blocks"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/wait"
)

func TestReadersShareASnapshotWhoseListingsEndEachOthersTokens(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		image := make([]byte, 4*blockSize)
		_, _ = rand.NewChaCha8([32]byte{}).Read(image)
		account := fakeaws.New(fakeaws.Settings{Unkindness: fakeaws.Unkindness{RotateBlockTokens: true, Latency: 100 * time.Millisecond}})
		defer account.Close()
		content := fakeaws.NewContent(bytes.NewReader(image), int64(len(image)))
		id := account.Region(region).Snapshots.Add(fakeaws.Snapshot{Content: content, Size: 1}).ID
		check(t, wait.Each(make([]int, 6), func(reader, _ int) error {
			time.Sleep(time.Duration(reader) * 50 * time.Millisecond)
			device, err := blocks.Open(t.Context(), cloud.EBS(account.Config(accessKey, region)), id)
			if err != nil {
				return err
			}
			defer device.Close()
			block := make([]byte, blockSize)
			for at := 0; at < len(image); at += blockSize {
				if _, err := device.ReadAt(block, int64(at)); err != nil {
					return err
				}
				if !bytes.Equal(block, image[at:at+blockSize]) {
					return fmt.Errorf("reader %d got other data at %d", reader, at)
				}
			}
			return nil
		}))
	})
}
