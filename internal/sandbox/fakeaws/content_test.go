package fakeaws_test

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ebs"
	ebstypes "github.com/aws/aws-sdk-go-v2/service/ebs/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

// notes is a set of disks that each hold one string.
type notes map[string]string

type note struct {
	fakeaws.Content
	text   string
	closed int
}

func (n *note) Close() error { n.closed++; return nil }

func (d notes) Create(v fakeaws.Volume, from fakeaws.Content) error {
	d[v.ID] = "blank"
	if from != nil {
		d[v.ID] = from.(*note).text
	}
	return nil
}

func (d notes) Capture(v fakeaws.Volume) (fakeaws.Content, error) {
	text, ok := d[v.ID]
	if !ok {
		return nil, errors.New("no such disk")
	}
	return &note{Content: fakeaws.NewContent(strings.NewReader(text), int64(len(text))), text: text}, nil
}

func (d notes) Drop(v fakeaws.Volume) { delete(d, v.ID) }

func TestDisksFollowVolumesAndSnapshots(t *testing.T) {
	disks := notes{}
	inWorld(t, fakeaws.Settings{Disks: disks, SnapshotTime: time.Minute}, func(w world) {
		first := *must(w.createVolume(volumeInput{})).VolumeId
		w.equal(disks[first], "blank")
		disks[first] = "before"
		snap := must(w.createSnapshot(first)).SnapshotId
		disks[first] = "after"
		pass(time.Minute)
		second := *must(w.createVolume(volumeInput{SnapshotId: snap})).VolumeId
		must(w.deleteVolume(first))
		pass(0)
		w.equal(disks, notes{second: "before"})
	})
}

func TestFailedCaptureFailsTheSnapshot(t *testing.T) {
	inWorld(t, fakeaws.Settings{Disks: notes{}}, func(w world) {
		s := w.snapshot(*must(w.createSnapshot(w.Volumes.Add(fakeaws.Volume{}).ID)).SnapshotId)
		w.equal([]string{s.State, s.StateMessage}, []string{"error", "no such disk"})
	})
}

func TestContentIsClosedWithItsLastSnapshot(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		content := &note{}
		source := w.Snapshots.Add(fakeaws.Snapshot{Content: content}).ID
		copied := *must(w.copyAway(ec2.CopySnapshotInput{SourceSnapshotId: &source})).SnapshotId
		must(w.deleteSnapshot(source))
		pass(0)
		w.equal(content.closed, 0)
		must(w.away().deleteSnapshot(copied))
		pass(0)
		w.equal(content.closed, 1)
	})
}

func TestBlocksOfASparseFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "disk")
	f := must(os.Create(path))
	must(f.WriteAt([]byte("head"), 0))
	must(f.WriteAt([]byte("tail"), 7*fakeaws.BlockSize))
	must(0, f.Close())
	inWorld(t, fakeaws.Settings{}, func(w world) {
		id := w.Snapshots.Add(fakeaws.Snapshot{Size: 1, Content: must(fakeaws.FileContent(path))}).ID
		list := must(w.ebs.ListSnapshotBlocks(ctx, &ebs.ListSnapshotBlocksInput{SnapshotId: &id, StartingBlockIndex: n(1)}))
		w.equal([]any{len(list.Blocks), *list.Blocks[0].BlockIndex, *list.BlockSize, *list.VolumeSize}, []any{1, int32(7), int32(fakeaws.BlockSize), int64(1)})
		get := func(index int32) (*ebs.GetSnapshotBlockOutput, error) {
			return w.ebs.GetSnapshotBlock(ctx, &ebs.GetSnapshotBlockInput{SnapshotId: &id, BlockIndex: &index, BlockToken: list.Blocks[0].BlockToken})
		}
		sound := func(out *ebs.GetSnapshotBlockOutput) bool {
			data := must(io.ReadAll(out.BlockData))
			w.equal([]any{len(data), string(data[:5])}, []any{fakeaws.BlockSize, "tail\x00"})
			sum := sha256.Sum256(data)
			return base64.StdEncoding.EncodeToString(sum[:]) == *out.Checksum
		}
		w.equal(sound(must(get(7))), true)
		w.equal(w.account.Calls()[1].Bytes, fakeaws.BlockSize)
		w.account.Configure(func(s *fakeaws.Settings) { s.Unkindness.CorruptBlock = 1 })
		w.equal(sound(must(get(7))), false)

		w.equal(code(get(0)), "ValidationException")
		pass(time.Until(*list.ExpiryTime))
		_, err := get(7)
		invalid, _ := errors.AsType[*ebstypes.ValidationException](err)
		w.equal(invalid.Reason, ebstypes.ValidationExceptionReasonInvalidBlockToken)
	})
}

// evens is content in which the first 250 even blocks are written.
type evens struct{ io.ReaderAt }

func (evens) Blocks() (blocks []int32, _ error) {
	for i := range int32(250) {
		blocks = append(blocks, 2*i)
	}
	return blocks, nil
}

func TestShortAndEmptyBlockPagesMissNothing(t *testing.T) {
	inWorld(t, fakeaws.Settings{Unkindness: fakeaws.Unkindness{EmptyPage: 1}}, func(w world) {
		id := w.Snapshots.Add(fakeaws.Snapshot{Content: evens{}}).ID
		var got []int32
		empty := 0
		pages := ebs.NewListSnapshotBlocksPaginator(w.ebs, &ebs.ListSnapshotBlocksInput{SnapshotId: &id, MaxResults: n(100)})
		for pages.HasMorePages() {
			blocks := must(pages.NextPage(ctx)).Blocks
			if len(blocks) == 0 {
				empty++
			}
			for _, b := range blocks {
				got = append(got, *b.BlockIndex)
			}
		}
		w.equal(got, must(evens{}.Blocks()))
		w.equal(empty >= 3, true)
	})
}

type refusing struct{ io.ReaderAt }

func (refusing) Blocks() ([]int32, error) { return nil, &fakeaws.Error{Code: "Refused"} }

func TestUnreadableSnapshots(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		list := func(s fakeaws.Snapshot) string {
			return code(w.ebs.ListSnapshotBlocks(ctx, &ebs.ListSnapshotBlocksInput{SnapshotId: new(w.Snapshots.Add(s).ID)}))
		}
		w.equal(list(fakeaws.Snapshot{}), "")
		w.equal(list(fakeaws.Snapshot{Content: refusing{}}), "Refused")
		w.equal(list(fakeaws.Snapshot{State: "pending"}), "ValidationException")
		w.equal(list(fakeaws.Snapshot{Archived: true}), "ValidationException")
		w.equal(list(fakeaws.Snapshot{KMSKey: w.Keys.Add(fakeaws.Key{Disabled: true}).ARN}), "AccessDeniedException")
		w.equal(code(w.ebs.ListSnapshotBlocks(ctx, &ebs.ListSnapshotBlocksInput{SnapshotId: new("snap-1")})), "ResourceNotFoundException")
	})
}
