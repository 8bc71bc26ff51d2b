//go:build e2e

package embedded_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/lifeboat/lifeboat/internal/etcddata/disk/disktest"
)

var update = flag.Bool("update", false, "keep the captured members in testdata")

func TestE2EMembersCopiedUnderLoad(t *testing.T) {
	out, err := exec.Command("etcd", "--version").Output()
	must(t, err)
	version := regexp.MustCompile(`(\d+\.\d+)\.\d+`).FindStringSubmatch(string(out))
	dir := capture(t, version[0])
	checkCapture(t, dir, version[1])
	if *update {
		var archive bytes.Buffer
		zipped, _ := gzip.NewWriterLevel(&archive, gzip.BestCompression)
		files := tar.NewWriter(zipped)
		must(t, errors.Join(files.AddFS(os.DirFS(dir)), files.Close(), zipped.Close()))
		must(t, os.WriteFile("testdata/"+version[1]+".tar.gz", archive.Bytes(), 0o644))
	}
}

func TestE2EEtcdutlRestoresAnExport(t *testing.T) {
	for _, version := range []string{"3.4", "3.5", "3.6"} {
		t.Run(version, func(t *testing.T) {
			dir := fixture(t, version)
			data, peer, url := filepath.Join(t.TempDir(), "data"), freeURL(t), freeURL(t)
			restore := exec.Command("etcdutl", "snapshot", "restore", export(t, openMembers(t, dir)), "--data-dir", data,
				"--initial-cluster", "default="+peer, "--initial-advertise-peer-urls", peer)
			if out, err := restore.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			startEtcd(t, data, peer, url)
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			got, err := connect(t, url).Get(ctx, acknowledgedPrefix, clientv3.WithPrefix(), clientv3.WithCountOnly())
			must(t, err)
			if want := len(acknowledged(t, dir)); got.Count < int64(want) {
				t.Errorf("the restored etcd has %d keys, want at least %d", got.Count, want)
			}
		})
	}
}

func freeURL(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return "http://" + listener.Addr().String()
}

func startEtcd(t *testing.T, data, peer, client string, flags ...string) *os.Process {
	cmd := exec.Command("etcd", append(flags, "--data-dir", data, "--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer,
		"--listen-client-urls", client, "--advertise-client-urls", client)...)
	must(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	return cmd.Process
}

func connect(t *testing.T, urls ...string) *clientv3.Client {
	client, err := clientv3.New(clientv3.Config{Endpoints: urls, Logger: zap.NewNop()})
	must(t, err)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// capture returns a directory laid out like an archive in testdata.
func capture(t *testing.T, version string) string {
	live, copied := t.TempDir(), t.TempDir()
	peers, clients := []string{freeURL(t), freeURL(t), freeURL(t)}, []string{freeURL(t), freeURL(t), freeURL(t)}
	var processes []*os.Process
	for i, name := range names {
		processes = append(processes, startEtcd(t, filepath.Join(live, name, "data", disktest.Token), peers[i], clients[i], "--name", "etcd-"+name,
			"--snapshot-count", "100", "--initial-cluster", fmt.Sprintf("etcd-a=%s,etcd-b=%s,etcd-c=%s", peers[0], peers[1], peers[2])))
	}
	keys := load(t, connect(t, clients...), func() {
		for _, process := range processes {
			must(t, process.Signal(syscall.SIGSTOP))
			_, err := syscall.Wait4(process.Pid, nil, syscall.WUNTRACED, nil)
			must(t, err)
		}
	})
	spare, _ := filepath.Glob(filepath.Join(live, "*", disktest.DataDir, "wal", "*.tmp"))
	for _, path := range spare {
		must(t, os.Remove(path))
	}
	must(t, os.CopyFS(copied, os.DirFS(live)))
	segments, _ := filepath.Glob(filepath.Join(copied, "*", disktest.DataDir, "wal", "*.wal"))
	for _, path := range segments {
		data, err := os.ReadFile(path)
		must(t, errors.Join(err, os.Truncate(path, int64(len(bytes.TrimRight(data, "\x00"))+8191)&^4095)))
	}
	for _, name := range names {
		must(t, os.WriteFile(filepath.Join(copied, name, "state"), disktest.State(disktest.Token, version), 0o644))
	}
	must(t, os.WriteFile(filepath.Join(copied, "acknowledged"), []byte(strings.Join(keys, "\n")), 0o644))
	return copied
}

// load writes until it has called freeze, and returns the keys whose writes were acknowledged.
func load(t *testing.T, client *clientv3.Client, freeze func()) (keys []string) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	var writers sync.WaitGroup
	var mu sync.Mutex
	defer writers.Wait()
	defer cancel()
	for writer := range 4 {
		writers.Go(func() {
			for i := 0; ctx.Err() == nil; i++ {
				key := fmt.Sprintf("%s%d-%d", acknowledgedPrefix, writer, i)
				if writeOne(ctx, client, key, i) {
					mu.Lock()
					keys = append(keys, key)
					mu.Unlock()
				}
			}
		})
	}
	for n := 0; n < 250; time.Sleep(time.Millisecond) {
		must(t, ctx.Err())
		mu.Lock()
		n = len(keys)
		mu.Unlock()
	}
	lease, err := client.Grant(ctx, 2)
	must(t, err)
	_, err = client.Put(ctx, leasedKey, "{}", clientv3.WithLease(lease.ID))
	must(t, err)
	freeze()
	cancel()
	writers.Wait()
	return keys
}

func writeOne(ctx context.Context, client *clientv3.Client, key string, i int) bool {
	done, err := client.Txn(ctx).If(clientv3.Compare(clientv3.ModRevision(key), "=", 0)).Then(clientv3.OpPut(key, key)).Commit()
	if err != nil {
		return false
	}
	switch { // Other traffic, whose fate does not matter.
	case i == 20:
		_, _ = client.Compact(ctx, done.Header.Revision)
	case i%3 == 0:
		_, _ = client.Put(ctx, fmt.Sprint("/registry/pods/load/", i), "{}")
	case i%7 == 0:
		_, _ = client.Delete(ctx, "/registry/pods/load/", clientv3.WithPrefix())
	}
	return done.Succeeded
}
