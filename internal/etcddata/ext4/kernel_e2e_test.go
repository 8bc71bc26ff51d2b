//go:build e2e && linux

package ext4_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "replace the images in testdata with fresh ones")

// TestE2EKernelImages has Linux write each kind of image, copies it while it is mounted, and compares
// every file with what e2fsck and debugfs make of the copy. It needs root.
func TestE2EKernelImages(t *testing.T) {
	shelf := reflinkDirectory(t)
	for name, recipe := range recipes {
		t.Run(name, func(t *testing.T) {
			l := &lab{T: t, image: filepath.Join(shelf, name), copy: filepath.Join(shelf, name+".copy")}
			t.Cleanup(func() { check(t, errors.Join(os.RemoveAll(l.image), os.RemoveAll(l.copy))) })
			recipe(l)
			image, want := must(os.ReadFile(l.copy))(t), l.reference(l.copy)
			if diff := cmp.Diff(want, must(describe(must(open(image))(t)))(t)); diff != "" {
				t.Fatalf("files differ (-e2fsprogs +ours):\n%s", diff)
			}
			property, isFixture := fixtures[name]
			if !isFixture {
				property = replayed
			}
			checkImage(t, image, property, summarize(want))
			if *update && isFixture && !t.Failed() {
				saveFixture(t, name, image, summarize(want))
			}
		})
	}
}

func saveFixture(t *testing.T, name string, image []byte, sums string) {
	var packed bytes.Buffer
	w := must(gzip.NewWriterLevel(&packed, gzip.BestCompression))(t)
	must(w.Write(image))(t)
	check(t, w.Close())
	check(t, os.WriteFile(filepath.Join("testdata", name+".img.gz"), packed.Bytes(), 0o644))
	check(t, os.WriteFile(filepath.Join("testdata", name+".sum"), []byte(sums), 0o644))
}

// reflinkDirectory mounts an XFS filesystem. A reflink there copies a file at one instant, as a snapshot does.
func reflinkDirectory(t *testing.T) string {
	l := &lab{T: t, image: filepath.Join(t.TempDir(), "xfs")}
	l.run("truncate", "-s", "1G", l.image)
	l.run("mkfs.xfs", "-q", "-m", "reflink=1", l.image)
	l.mount("defaults")
	return l.dir
}

// lab is one volume under test, and the copy that is taken of it.
type lab struct {
	*testing.T
	image, copy string
	dir         string // where image is mounted
}

func (l *lab) run(program string, args ...string) string {
	l.Helper()
	out, err := exec.Command(program, args...).CombinedOutput()
	if err != nil {
		l.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, out)
	}
	return string(out)
}

// format makes the filesystem with exactly the given features, whatever this mke2fs would choose.
func (l *lab) format(size, features string, args ...string) {
	l.run("truncate", "-s", size, l.image)
	l.run("mke2fs", append(args, "-q", "-O", "none,"+features, l.image)...)
}

// mount sets so long a commit interval that only the recipe's own fsyncs commit.
func (l *lab) mount(options string) {
	if options != "defaults" {
		options += ",commit=600"
	}
	l.dir = l.TempDir()
	l.run("mount", "-o", "loop,"+options, l.image, l.dir)
	l.Cleanup(func() { l.run("umount", l.dir) })
}

// capture copies the volume as it is, mounted and neither synced nor frozen.
func (l *lab) capture() { l.run("cp", "--reflink=always", l.image, l.copy) }

func (l *lab) debugfs(image, request string) string { return l.run("debugfs", "-R", request, image) }

// script runs debugfs commands that change an image.
func (l *lab) script(image string, commands ...string) {
	file := filepath.Join(l.TempDir(), "commands")
	check(l, os.WriteFile(file, []byte(strings.Join(commands, "\n")+"\n"), 0o600))
	l.run("debugfs", "-w", "-f", file, image)
}

// recovered returns a copy of an image whose journal e2fsck has replayed.
func (l *lab) recovered(image string) string {
	replayed := filepath.Join(l.TempDir(), "replayed")
	l.run("cp", "--sparse=always", image, replayed)
	fsck := exec.Command("e2fsck", "-y", "-E", "journal_only", replayed)
	if out, err := fsck.CombinedOutput(); err != nil && fsck.ProcessState.ExitCode() != 1 {
		l.Fatalf("e2fsck: %v\n%s", err, out)
	}
	return replayed
}

// reference describes an image through e2fsck and debugfs.
func (l *lab) reference(image string) []string {
	dir := l.TempDir()
	if out := l.debugfs(l.recovered(image), "rdump / "+dir); strings.Count(out, "\n") > 1 {
		l.Fatalf("debugfs: %s", out)
	}
	return must(describe(os.DirFS(dir)))(l)
}

// expect fails unless debugfs shows a property in the replayed copy.
func (l *lab) expect(request, pattern string) {
	l.Helper()
	if out := l.debugfs(l.recovered(l.copy), request); !regexp.MustCompile(pattern).MatchString(out) {
		l.Fatalf("debugfs %q does not show %q:\n%.2000s", request, pattern, out)
	}
}

// logged returns the numbers that a pattern's first group matches in debugfs's dump of the copy's journal.
func (l *lab) logged(pattern string) []int64 {
	var numbers []int64
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(l.debugfs(l.copy, "logdump -S -a"), -1) {
		var n int64
		must(fmt.Sscan(match[1], &n))(l)
		numbers = append(numbers, n)
	}
	return numbers
}
