package ext4

import (
	"fmt"
	"strings"
)

// The features that change how this package reads.
const (
	compatJournal      = 0x4
	compatSparseSuper2 = 0x200

	incompatFiletype = 0x2
	incompatRecover  = 0x4
	incompatMetaBG   = 0x10
	incompat64Bit    = 0x80
	incompatCsumSeed = 0x2000

	roSparseSuper  = 0x1
	roGDTCsum      = 0x10
	roMetadataCsum = 0x400

	journal64Bit  = 0x2
	journalCsumV2 = 0x8
	journalCsumV3 = 0x10
)

// featureSet is one word of feature bits. Names are those that e2fsprogs prints.
type featureSet struct {
	prefix   string // of a bit that has no name
	readable uint32
	refused  map[uint32]string
}

var (
	compatFeatures = featureSet{
		prefix: "FEATURE_C",
		// dir_prealloc, imagic_inodes, ext_attr, resize_inode, dir_index, fast_commit (refused only
		// when the journal needs it), stable_inodes, orphan_file
		readable: compatJournal | compatSparseSuper2 | 0x1 | 0x2 | 0x8 | 0x10 | 0x20 | 0x400 | 0x800 | 0x1000,
		refused:  map[uint32]string{0x40: "lazy_bg", 0x100: "snapshot_bitmap"},
	}
	incompatFeatures = featureSet{
		prefix: "FEATURE_I",
		// extent, mmp, flex_bg, ea_inode, large_dir
		readable: incompatFiletype | incompatRecover | incompatMetaBG | incompat64Bit | incompatCsumSeed |
			0x40 | 0x100 | 0x200 | 0x400 | 0x4000,
		refused: map[uint32]string{
			0x1: "compression", 0x8: "journal_dev", 0x1000: "dirdata",
			0x8000: "inline_data", 0x10000: "encrypt", 0x20000: "casefold",
		},
	}
	roFeatures = featureSet{
		prefix: "FEATURE_R",
		// large_file, huge_file, dir_nlink, extra_isize, quota, read-only, project, verity, orphan_present
		readable: roSparseSuper | roGDTCsum | roMetadataCsum |
			0x2 | 0x8 | 0x20 | 0x40 | 0x100 | 0x1000 | 0x2000 | 0x8000 | 0x10000,
		refused: map[uint32]string{0x80: "snapshot", 0x200: "bigalloc", 0x800: "replica", 0x4000: "shared_blocks"},
	}
	journalFeatures = featureSet{
		prefix:   "JOURNAL_FEATURE_I",
		readable: journal64Bit | journalCsumV2 | journalCsumV3 | 0x1, // revoke
		refused:  map[uint32]string{0x4: "journal_async_commit", 0x20: "fast_commit"},
	}
)

// unreadable names the features among bits that this package cannot read.
func (s featureSet) unreadable(bits uint32) []string {
	var names []string
	for i := range 32 {
		bit := uint32(1) << i
		if bits&^s.readable&bit == 0 {
			continue
		}
		name, ok := s.refused[bit]
		if !ok {
			name = fmt.Sprint(s.prefix, i)
		}
		names = append(names, name)
	}
	return names
}

func refuse(features []string) error {
	if len(features) == 0 {
		return nil
	}
	return unsupported("%s", strings.Join(features, ", "))
}
