//go:build e2e && linux

package blocks_test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"golang.org/x/sys/unix"
	"google.golang.org/protobuf/encoding/protowire"
)

const (
	volumeGiB  = 20
	memberDir  = "data/token/member"
	objectSize = 2500
	batchSize  = 100
)

// agedVolume is the image of a volume on which etcd was running at the instant that it was taken.
type agedVolume struct {
	image         string
	objects       int
	database, wal int64 // bytes that a check needs
}

func run(tb testing.TB, program string, args ...string) string {
	tb.Helper()
	out, err := exec.Command(program, args...).CombinedOutput()
	if err != nil {
		tb.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, out)
	}
	return string(out)
}

// ageVolume has the kernel and a real etcd write a volume. While the database grows, other files come and
// go around it until stale bytes have been written, as years of WAL segments would.
func ageVolume(tb testing.TB, database, stale int64) agedVolume {
	v, dir := agedVolume{image: filepath.Join(tb.TempDir(), "volume")}, tb.TempDir()
	run(tb, "truncate", "-s", fmt.Sprint(volumeGiB, "G"), v.image)
	run(tb, "mkfs.ext4", "-q", v.image)
	run(tb, "mount", "-o", "loop", v.image, dir)
	defer run(tb, "umount", dir)
	client, kill := startEtcd(tb, dir)
	defer kill()

	litter := filepath.Join(dir, memberDir, "litter")
	check(tb, os.Mkdir(litter, 0o700))
	segment := bytes.Repeat([]byte("stale"), 32<<20/5)
	for written := int64(0); v.database < database; {
		v.put(tb, client, batchSize)
		status, err := client.Status(tb.Context(), client.Endpoints()[0])
		check(tb, err)
		for v.database = status.DbSize; written < stale*min(v.database, database)/database; written += int64(len(segment)) {
			name := filepath.Join(litter, fmt.Sprint(written))
			check(tb, os.WriteFile(name, segment, 0o600))
			run(tb, "sync", name)
		}
	}
	check(tb, os.RemoveAll(litter))
	run(tb, "sync", "-f", dir)
	// Single writes, each synced, fill the journal as a running cluster does.
	for range 3000 {
		v.put(tb, client, 1)
	}
	kill()
	v.wal = neededWAL(tb, filepath.Join(dir, memberDir))
	cutPower(tb, dir)
	return v
}

func (v *agedVolume) put(tb testing.TB, client *clientv3.Client, count int) {
	ops := make([]clientv3.Op, count)
	for i := range ops {
		value := make([]byte, objectSize)
		_, _ = rand.NewChaCha8([32]byte{byte(v.objects), byte(v.objects >> 8)}).Read(value)
		ops[i] = clientv3.OpPut(fmt.Sprintf("/registry/configmaps/team-%d/config-%d", v.objects%50, v.objects), string(value))
		v.objects++
	}
	ctx, cancel := context.WithTimeout(tb.Context(), 2*time.Minute)
	defer cancel()
	_, err := client.Txn(ctx).Then(ops...).Commit()
	check(tb, err)
}

// startEtcd runs one member in etcd-manager's layout. A Raft snapshot every 100 batches is etcd's
// default of one every 10,000 writes.
func startEtcd(tb testing.TB, dir string) (client *clientv3.Client, kill func()) {
	version := strings.Fields(run(tb, "etcd", "--version"))[2]
	field := func(number protowire.Number, value []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), value)
	}
	cluster := slices.Concat(field(5, []byte("token")), field(7, field(1, []byte("etcd-a"))))
	check(tb, os.WriteFile(filepath.Join(dir, "state"), slices.Concat(field(2, cluster), field(3, []byte(version))), 0o600))

	clients, peers := freeURL(tb), freeURL(tb)
	etcd := exec.Command("etcd", "--name=etcd-a", "--data-dir="+filepath.Join(dir, filepath.Dir(memberDir)),
		"--listen-client-urls="+clients, "--advertise-client-urls="+clients, "--listen-peer-urls="+peers,
		"--initial-advertise-peer-urls="+peers, "--initial-cluster=etcd-a="+peers,
		"--snapshot-count=100", "--quota-backend-bytes=8000000000")
	client, err := clientv3.New(clientv3.Config{Endpoints: []string{clients}, Logger: zap.NewNop()})
	check(tb, err)
	check(tb, etcd.Start())
	kill = func() { _, _, _ = client.Close(), etcd.Process.Kill(), etcd.Wait() }
	ctx, cancel := context.WithTimeout(tb.Context(), time.Minute)
	defer cancel()
	if _, err := client.Get(ctx, "ready"); err != nil {
		kill()
		tb.Fatal(err)
	}
	return client, kill
}

func freeURL(tb testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(tb, err)
	defer listener.Close()
	return "http://" + listener.Addr().String()
}

// neededWAL returns the written bytes of the segments from the newest Raft snapshot on.
func neededWAL(tb testing.TB, dir string) (total int64) {
	snapshots, _ := filepath.Glob(filepath.Join(dir, "snap", "*.snap"))
	segments, _ := filepath.Glob(filepath.Join(dir, "wal", "*.wal"))
	index := func(path string) string { return filepath.Base(path)[17:33] }
	for _, segment := range slices.Backward(segments) {
		data, err := os.ReadFile(segment)
		check(tb, err)
		total += int64(len(bytes.TrimRight(data, "\x00")))
		if index(segment) <= index(snapshots[len(snapshots)-1]) {
			break
		}
	}
	return total
}

// cutPower makes the filesystem stop writing, so that unmounting leaves the image as a snapshot would find it.
func cutPower(tb testing.TB, dir string) {
	const shutdown, withoutFlush = 0x8004587D, 2 // EXT4_IOC_SHUTDOWN, EXT4_GOING_FLAGS_NOLOGFLUSH
	root, err := os.Open(dir)
	check(tb, err)
	defer root.Close()
	check(tb, unix.IoctlSetPointerInt(int(root.Fd()), shutdown, withoutFlush))
}
