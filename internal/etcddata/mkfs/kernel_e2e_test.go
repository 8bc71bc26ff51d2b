//go:build e2e && linux

package mkfs_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/lifeboat/lifeboat/internal/etcddata/mkfs"
)

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	out, err := exec.Command(program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, out)
	}
	return string(out)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// device writes the image of a directory to a file. With noisy, every other chunk holds noise.
func device(t *testing.T, dir string, size int64, noisy bool) string {
	t.Helper()
	built, err := mkfs.Build(os.DirFS(dir), size)
	check(t, err)
	file, err := os.Create(filepath.Join(t.TempDir(), "device"))
	check(t, err)
	check(t, file.Truncate(size))
	buffer := randomBytes(7, chunk)
	for offset := int64(0); noisy && offset < size; offset += chunk {
		_, err := file.WriteAt(buffer, offset)
		check(t, err)
	}
	for _, index := range built.Chunks(chunk) {
		_, readErr := built.ReadAt(buffer, index*chunk)
		_, writeErr := file.WriteAt(buffer, index*chunk)
		check(t, errors.Join(readErr, writeErr))
	}
	check(t, errors.Join(built.Close(), file.Close()))
	return file.Name()
}

func mounted(t *testing.T, device string, use func(dir, loop string)) {
	t.Helper()
	dir := t.TempDir()
	run(t, "mount", "-o", "loop", device, dir)
	defer run(t, "umount", dir)
	use(dir, strings.TrimSpace(run(t, "findmnt", "-n", "-o", "SOURCE", dir)))
}

// fill writes small files in many directories, and then one large file until no space is left.
func fill(t *testing.T, dir string) {
	t.Helper()
	for i := range 1200 {
		name := filepath.Join(dir, fmt.Sprint("dir", i%40), fmt.Sprint(i))
		check(t, errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(name), 0o600)))
	}
	file, err := os.Create(filepath.Join(dir, "filler"))
	check(t, err)
	for data := bytes.Repeat([]byte{0xEE}, 4<<20); err == nil; {
		_, err = file.Write(data)
	}
	if !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("filling the filesystem: %v", err)
	}
	check(t, file.Close())
}

// TestE2ENoisyImage treats an image as a master would, and then as years of use would. It needs root.
func TestE2ENoisyImage(t *testing.T) {
	tree := t.TempDir()
	database := filepath.Join("data", "token", "member", "snap", "db")
	check(t, os.MkdirAll(filepath.Dir(filepath.Join(tree, database)), 0o700))
	check(t, os.WriteFile(filepath.Join(tree, "state"), []byte("state"), 0o600))
	check(t, os.WriteFile(filepath.Join(tree, database), randomBytes(1, 530<<20+77), 0o600)) // more extents than an inode holds
	image := device(t, tree, 1<<30, true)

	run(t, "e2fsck", "-f", "-n", image)
	run(t, "e2fsck", "-a", image)
	mounted(t, image, func(dir, loop string) {
		run(t, "resize2fs", loop)
		run(t, "diff", "-r", "-x", "lost+found", tree, dir)
	})

	run(t, "truncate", "-s", "1280M", image)
	run(t, "e2fsck", "-f", "-p", image)
	run(t, "resize2fs", image)
	mounted(t, image, func(dir, _ string) { fill(t, dir) })
	run(t, "e2fsck", "-f", "-n", image)
	mounted(t, image, func(dir, _ string) { run(t, "cmp", filepath.Join(tree, database), filepath.Join(dir, database)) })
}

func TestE2EImagesOfEverySizeCanGrow(t *testing.T) {
	for _, gib := range []int64{1, 16, 20, 500} {
		image := device(t, t.TempDir(), gib<<30, false)
		run(t, "e2fsck", "-f", "-n", image)
		run(t, "truncate", "-s", fmt.Sprint(gib+40, "G"), image)
		run(t, "resize2fs", image)
		run(t, "e2fsck", "-f", "-n", image)
	}
}
