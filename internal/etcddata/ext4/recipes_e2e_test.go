//go:build e2e && linux

package ext4_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// The default features of mke2fs through the years.
const (
	ext3Features = "has_journal,sparse_super,large_file,filetype,resize_inode,dir_index,ext_attr"
	features142  = ext3Features + ",extent,huge_file,flex_bg,uninit_bg,dir_nlink,extra_isize"
	features144  = ext3Features + ",extent,huge_file,flex_bg,metadata_csum,64bit,dir_nlink,extra_isize"
	features147  = features144 + ",metadata_csum_seed,orphan_file"
)

// recipes each leave a copy, and confirm through debugfs that it has the property that it is named for.
var recipes = map[string]func(*lab){
	"installed": installed, "current": current, "old": old, "ext3": ext3, "deep": deep, "grown": grown,
	"csum-v2": csumV2, "wrapped": wrapped, "revoked": revoked, "escaped": escaped, "torn": torn,
}

// installed is what mkfs.ext4 makes when left to itself.
func installed(l *lab) {
	l.run("truncate", "-s", "512M", l.image)
	l.run("mkfs.ext4", "-q", l.image)
	l.mount("data=ordered")
	l.populate()
	l.crowd("crowd", 100)
	l.captureUnderLoad(300)
}

func current(l *lab) {
	l.format("12M", features147, "-b", "4096")
	l.mount("data=ordered")
	l.preallocate("wal")
	l.populate()
	l.crowd("crowd", 40)
	l.write("orphan", 9000)
	defer must(os.Open(l.path("orphan")))(l).Close()
	check(l, os.Remove(l.path("orphan")))
	l.captureUnderLoad(10)
	l.expect("stat wal", `\[u\]`)
	l.expect("htree crowd", "Root node dump")
	if stats := l.debugfs(l.copy, "stats -h"); !strings.Contains(stats, "orphan_present") {
		l.Fatalf("the orphan file is not in use:\n%s", stats)
	}
	if len(l.logged(`journal_checksum_v(3)`)) == 0 {
		l.Fatal("the journal has no checksums")
	}
}

func old(l *lab) {
	l.format("6M", features142, "-b", "1024", "-I", "256")
	l.mount("data=ordered")
	l.preallocate("wal")
	l.populate()
	l.crowd("crowd", 12)
	l.fragment("fragments", 10)
	l.captureUnderLoad(5)
	l.expect("stats -h", "uninit_bg")
	l.expect("stat wal", `\[u\]`)
	l.expect("stat fragments", `\(ETB0\)`)
}

func ext3(l *lab) {
	l.format("4M", strings.Replace(ext3Features, "filetype,", "", 1), "-b", "1024", "-I", "128")
	l.mount("data=ordered")
	l.populate()
	check(l, l.writeAt("far", stamped("far", 3000), 65<<20))
	l.captureUnderLoad(5)
	l.expect("stat data/member/snap/db", `\(DIND\)`)
	l.expect("stat far", `\(TIND\)`)
}

// fragment writes a file of many extents, by leaving a hole after each.
func (l *lab) fragment(name string, count int) {
	f := must(os.Create(l.path(name)))(l)
	defer f.Close()
	for i := range count {
		must(f.WriteAt(stamped(fmt.Sprint(name, i), 1024), int64(i)*8192))(l)
	}
	check(l, f.Sync())
}

func deep(l *lab) {
	l.format("12M", features144, "-b", "1024", "-J", "size=4")
	l.mount("data=ordered")
	l.fragment("fragments", 500)
	l.crowd("crowd", 450)
	l.captureUnderLoad(5)
	l.expect("extents fragments", `(?m)^ *2/ *2 `)
	l.expect("htree crowd", "Indirect levels: 1")
}

// grow enlarges an image past its descriptor blocks. As the kernel does, it first turns meta_bg on for the
// groups to come. Growing a mounted filesystem takes a capability that containers lack.
func (l *lab) grow(image, size string) {
	l.script(image, "feature meta_bg", "ssv first_meta_bg 1")
	l.run("truncate", "-s", size, image)
	l.run("resize2fs", "-f", image)
}

var growable = strings.Replace(features144, "resize_inode,", "", 1)

func grown(l *lab) {
	l.format("4M", growable, "-b", "1024", "-g", "256", "-N", "128")
	l.grow(l.image, "16M")
	l.mount("data=ordered")
	l.populate()
	l.crowd("crowd", 420)
	l.captureUnderLoad(5)
	l.expect("stats -h", `(?s)meta_bg.*First meta block group: +1\n`)
	// Each descriptor block serves 16 groups of 8 inodes.
	l.expect("ls crowd", `\b4[0-9][0-9] +\(`)
}

// csumV2 has a journal that debugfs wrote, since kernels after 3.17 write version 3. Its one transaction
// grows the filesystem and adds a file.
func csumV2(l *lab) {
	l.format("4M", growable, "-b", "1024", "-g", "256", "-N", "128")
	before := must(os.ReadFile(l.image))(l)
	l.grow(l.image, "5M")
	source := filepath.Join(l.TempDir(), "source")
	check(l, os.WriteFile(source, stamped("added", 9000), 0o644))
	l.script(l.image, "mkdir data", "write "+source+" data/added")

	// The new groups are written in place, and changes to the old ones only to the journal.
	after := must(os.ReadFile(l.image))(l)
	check(l, os.WriteFile(l.copy, slices.Concat(before, after[len(before):]), 0o600))
	var homes []string
	var changed []byte
	for off := 0; off < len(before); off += 1024 {
		if block := after[off : off+1024]; !bytes.Equal(block, before[off:off+1024]) {
			homes, changed = append(homes, strconv.Itoa(off/1024)), append(changed, block...)
		}
	}
	check(l, os.WriteFile(source, changed, 0o600))
	l.script(l.copy, "journal_open -c -v 2", "journal_write -b "+strings.Join(homes, ",")+" "+source, "journal_close")
	if len(l.logged(`journal_checksum_v(2)`)) == 0 {
		l.Fatal("the journal does not have version 2 checksums")
	}
	l.expect("stats -h", `Block count: +5120`)
}

func wrapped(l *lab) {
	l.format("4M", features144, "-b", "1024")
	l.mount("data=ordered")
	l.populate()
	for range 50 {
		l.captureUnderLoad(20)
		if !slices.IsSorted(l.logged(`\(commit block\) at block (\d+)`)) {
			return
		}
	}
	l.Fatal("the journal never wrapped")
}

// revoked frees logged directory blocks and gives them to a file, whose data a careless replay would overwrite.
func revoked(l *lab) {
	l.format("10M", features144, "-b", "1024", "-J", "size=4", "-m", "0")
	l.mount("data=ordered")
	l.fill("ballast")
	check(l, os.Truncate(l.path("ballast"), l.size("ballast")-512<<10))
	l.commit()
	l.crowd("doomed", 200)
	check(l, os.RemoveAll(l.path("doomed")))
	l.commit()
	l.fill("heir")
	check(l, os.Truncate(l.path("ballast"), 1<<20))
	l.commit()
	l.captureUnderLoad(5)

	heir := strings.Fields(l.debugfs(l.recovered(l.copy), "blocks heir"))
	written := l.logged(`FS block (\d+) logged`)
	if !slices.ContainsFunc(l.logged(`Revoke FS block (\d+)`), func(n int64) bool {
		return slices.Contains(written, n) && slices.Contains(heir, fmt.Sprint(n))
	}) {
		l.Fatal("no block was logged, revoked and reused")
	}
}

func escaped(l *lab) {
	l.format("40M", features144, "-b", "4096", "-J", "size=16")
	l.mount("data=journal")
	// More than the reader keeps in memory, so that some logged blocks are fetched again.
	data := stamped("magic", 3<<20)
	for off := 0; off < len(data); off += 16 * 4096 {
		copy(data[off:], "\xc0\x3b\x39\x98")
	}
	check(l, l.writeAt("magic", data, 0))
	l.captureUnderLoad(5)
	if len(l.logged(`FS block (\d+) logged .*flags 0x[139b]\)`)) == 0 {
		l.Fatal("no block was escaped")
	}
}

// torn is a copy taken just before a transaction's commit block reached the disk. That moment is too brief
// to catch, so the block is taken out afterwards.
func torn(l *lab) {
	l.format("4M", features144, "-b", "1024")
	l.mount("data=ordered")
	l.populate()
	l.write("uncommitted", 5000)
	l.capture()
	whole := l.reference(l.copy)
	commits := l.logged(`\(commit block\) at block (\d+)`)
	l.script(l.copy, fmt.Sprint("zap_block -f <8> ", commits[len(commits)-1]))
	if slices.Equal(whole, l.reference(l.copy)) {
		l.Fatal("the torn transaction changed nothing")
	}
}
