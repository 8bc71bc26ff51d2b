//go:build e2e

package timeline_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/lifeboat/lifeboat/internal/etcddata/disk/disktest"
)

var memberNames = []string{"a", "b", "c"}

// cluster is three etcd processes, whose directories are laid out as etcd-manager's volumes.
type cluster struct {
	t       *testing.T
	ctx     context.Context
	program string
	version string
	members []*member
}

type member struct {
	name, volume, peerURL, clientURL string
	process                          *exec.Cmd
	client                           *clientv3.Client
}

func newCluster(t *testing.T, minor string) *cluster {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	t.Cleanup(cancel)
	c := &cluster{t: t, ctx: ctx, program: "etcd-" + minor, version: minor + ".0"}
	for _, name := range memberNames {
		m := &member{name: name, volume: t.TempDir(), peerURL: freeURL(t), clientURL: freeURL(t)}
		must(t, os.WriteFile(filepath.Join(m.volume, "state"), disktest.State(disktest.Token, c.version), 0o600))
		c.members = append(c.members, m)
	}
	t.Cleanup(func() { c.stop(c.members...) })
	c.start(c.members...)
	return c
}

func freeURL(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return "http://" + listener.Addr().String()
}

// start runs members that keep two WAL files. etcd purges the others as it starts.
func (c *cluster) start(members ...*member) {
	var peers []string
	for _, m := range c.members {
		peers = append(peers, "etcd-"+m.name+"="+m.peerURL)
	}
	for _, m := range members {
		m.process = exec.Command(c.program, "--name", "etcd-"+m.name, "--data-dir", filepath.Join(m.volume, "data", disktest.Token),
			"--listen-peer-urls", m.peerURL, "--initial-advertise-peer-urls", m.peerURL,
			"--listen-client-urls", m.clientURL, "--advertise-client-urls", m.clientURL,
			"--initial-cluster", strings.Join(peers, ","), "--heartbeat-interval", "50", "--election-timeout", "500",
			"--snapshot-count", "20", "--max-wals", "2", "--max-request-bytes", "5000000")
		must(c.t, m.process.Start())
	}
	for _, m := range members {
		var err error
		m.client, err = clientv3.New(clientv3.Config{Endpoints: []string{m.clientURL}, Logger: zap.NewNop(), MaxCallSendMsgSize: 8 << 20})
		must(c.t, err)
	}
	c.settle()
}

func (c *cluster) stop(members ...*member) {
	for _, m := range members {
		if m.process != nil {
			_, _, _ = m.process.Process.Kill(), m.process.Wait(), m.client.Close()
			m.process = nil
		}
	}
}

func (c *cluster) running() []*member {
	return slices.DeleteFunc(slices.Clone(c.members), func(m *member) bool { return m.process == nil })
}

// retry repeats a call that an election may interrupt.
func (c *cluster) retry(call func(context.Context) error) {
	c.t.Helper()
	for {
		ctx, cancel := context.WithTimeout(c.ctx, 10*time.Second)
		err := call(ctx)
		cancel()
		if err == nil {
			return
		}
		if c.ctx.Err() != nil {
			c.t.Fatal(err)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// settle waits until the running members have applied the same entries, and returns the leader and its status.
func (c *cluster) settle() (leader *member, status *clientv3.StatusResponse) {
	c.retry(func(ctx context.Context) error {
		leader = nil
		var applied []uint64
		for _, m := range c.running() {
			s, err := m.client.Status(ctx, m.clientURL)
			if err != nil {
				return err
			}
			applied = append(applied, s.RaftIndex, s.RaftAppliedIndex)
			if s.Leader == s.Header.MemberId {
				leader, status = m, s
			}
		}
		if leader == nil || slices.Min(applied) != slices.Max(applied) {
			return errors.New("the members do not agree")
		}
		return nil
	})
	return leader, status
}

// copyVolumes returns a copy of each running member's volume, as a crash would leave it.
func (c *cluster) copyVolumes() map[string]string {
	copies := map[string]string{}
	for _, m := range c.running() {
		must(c.t, m.process.Process.Signal(syscall.SIGSTOP))
		_, err := syscall.Wait4(m.process.Process.Pid, nil, syscall.WUNTRACED, nil)
		must(c.t, err)
	}
	for _, m := range c.running() {
		copies[m.name] = copyVolume(c.t, m.volume)
	}
	for _, m := range c.running() {
		must(c.t, m.process.Process.Signal(syscall.SIGCONT))
	}
	return copies
}

// copyVolume links the WAL files that etcd has finished with, and copies the rest.
func copyVolume(t *testing.T, from string) string {
	to := t.TempDir()
	segments := segmentsOf(t, from)
	must(t, filepath.WalkDir(from, func(path string, entry os.DirEntry, err error) error {
		target := filepath.Join(to, strings.TrimPrefix(path, from))
		switch {
		case err != nil || filepath.Ext(path) == ".tmp":
			return err
		case entry.IsDir():
			return os.MkdirAll(target, 0o700)
		case slices.Contains(segments[:len(segments)-1], path):
			return os.Link(path, target)
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		return errors.Join(save(target, file), file.Close())
	}))
	return to
}

func save(path string, from io.Reader) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, from)
	return errors.Join(err, file.Close())
}

func segmentsOf(t *testing.T, volume string) []string {
	segments, err := filepath.Glob(filepath.Join(volume, disktest.DataDir, "wal", "*.wal"))
	must(t, err)
	return segments
}

// firstIndexOf returns the index at which a volume's oldest WAL file begins, by its name.
func firstIndexOf(t *testing.T, volume string) (index uint64) {
	var sequence uint64
	_, err := fmt.Sscanf(filepath.Base(segmentsOf(t, volume)[0]), "%x-%x.wal", &sequence, &index)
	must(t, err)
	return index
}
