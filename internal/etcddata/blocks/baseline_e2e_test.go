//go:build e2e && linux

package blocks_test

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ebs"
	"github.com/aws/aws-sdk-go-v2/service/ebs/types"
	"golang.org/x/sync/errgroup"
)

// baseline checks a snapshot with the usual tools: it downloads every written block, replays the journal,
// extracts the database and has etcdutl check it. It does not look at the WAL.
func baseline(tb testing.TB, r remote) (took time.Duration, fetched int64) {
	dir := tb.TempDir()
	defer os.RemoveAll(dir)
	image, database := filepath.Join(dir, "image"), filepath.Join(dir, "db")
	start := time.Now()
	fetched = download(tb, r, image)
	downloaded := time.Since(start)
	fsck := exec.Command("e2fsck", "-y", "-E", "journal_only", image)
	if out, err := fsck.CombinedOutput(); err != nil && fsck.ProcessState.ExitCode() != 1 {
		tb.Fatalf("e2fsck: %v\n%s", err, out)
	}
	run(tb, "debugfs", "-R", "dump "+memberDir+"/snap/db "+database, image)
	run(tb, "etcdutl", "snapshot", "status", database)
	took = time.Since(start)
	tb.Logf("baseline: %d MiB in %.1f s, of which %.1f s to download", fetched>>20, took.Seconds(), downloaded.Seconds())
	return took, fetched
}

func download(tb testing.TB, r remote, path string) (fetched int64) {
	image, err := os.Create(path)
	check(tb, err)
	defer image.Close()
	check(tb, image.Truncate(volumeGiB<<30))

	client, queue := r.client(), make(chan types.Block, volumeGiB<<30/blockSize)
	workers, ctx := errgroup.WithContext(tb.Context())
	workers.Go(func() error {
		defer close(queue)
		for pages := ebs.NewListSnapshotBlocksPaginator(client, &ebs.ListSnapshotBlocksInput{SnapshotId: &r.id}); pages.HasMorePages(); {
			page, err := pages.NextPage(ctx)
			if err != nil {
				return err
			}
			for _, block := range page.Blocks {
				queue <- block
				fetched += blockSize
			}
		}
		return nil
	})
	for range 64 {
		workers.Go(func() error {
			data := make([]byte, blockSize)
			for block := range queue {
				if err := getBlock(ctx, client, r.id, block, data); err != nil {
					return err
				}
				if _, err := image.WriteAt(data, int64(*block.BlockIndex)*blockSize); err != nil {
					return err
				}
			}
			return nil
		})
	}
	check(tb, workers.Wait())
	return fetched
}

func getBlock(ctx context.Context, client *ebs.Client, id string, block types.Block, data []byte) error {
	out, err := client.GetSnapshotBlock(ctx, &ebs.GetSnapshotBlockInput{SnapshotId: &id, BlockIndex: block.BlockIndex, BlockToken: block.BlockToken})
	if err != nil {
		return err
	}
	defer out.BlockData.Close()
	if _, err := io.ReadFull(out.BlockData, data); err != nil {
		return err
	}
	if sum := sha256.Sum256(data); base64.StdEncoding.EncodeToString(sum[:]) != *out.Checksum {
		return fmt.Errorf("block %d fails its checksum", *block.BlockIndex)
	}
	return nil
}
