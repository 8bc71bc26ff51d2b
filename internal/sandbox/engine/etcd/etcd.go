// Package etcd is the sandbox engine that runs the real etcd server, over TLS, on files in etcd-manager's layout.
//
// Each member is a child process, so that one which panics takes nothing else down. The child is the running
// program itself: importing this package makes a program turn into an etcd member when started as one.
package etcd

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
)

// Engine runs real members. Disks live in memory, and are written to its directory while a member runs on them.
type Engine struct {
	dir     string
	program string
	// external marks a program that is etcd itself, and not this one.
	external bool
}

// New returns an engine that works in dir, which must exist. The caller removes dir once every member has stopped.
func New(dir string) (*Engine, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("finding this program, which etcd members run as: %w", err)
	}
	dir, err = filepath.Abs(dir)
	return &Engine{dir: dir, program: program}, err
}

// NewDisk returns a blank disk.
func (*Engine) NewDisk() engine.Disk { return &disk{files: engine.Files{}} }

// Start writes a disk out and keeps a member running on it.
func (e *Engine) Start(id engine.Identity, on engine.Disk) (engine.Member, error) {
	d, ok := on.(*disk)
	if !ok {
		return nil, errors.New("the disk belongs to another engine")
	}
	state, _ := d.State()
	// Peers talk over Unix sockets in a directory they share, so the peer URLs in the data hold after any restore.
	peers := filepath.Join(e.dir, fmt.Sprintf("peers-%.8x", sha256.Sum256([]byte(id.Cluster+"/"+state.Token))))
	if err := os.MkdirAll(peers, 0o700); err != nil {
		return nil, err
	}
	root, err := os.MkdirTemp(e.dir, id.Node+"-")
	if err != nil {
		return nil, err
	}
	p := &process{program: e.program, external: e.external, dir: peers, root: root}
	if err := d.mount(p, id, state); err != nil {
		return nil, errors.Join(err, os.RemoveAll(root))
	}
	m, err := newMember(id, d, p)
	if err != nil {
		d.unmount()
		return nil, err
	}
	p.start(childConfig{
		Node: id.Node, Nodes: state.Nodes, Token: state.Token, Version: state.Version, Joining: id.Joining,
		ClientURL: fmt.Sprintf("https://%s:%d", hostName(id), id.ClientPort),
		DataDir:   filepath.Join(root, dataDir(state)), KeyDir: filepath.Join(root, keyDir(state), "clients"),
	})
	return m, nil
}

func hostName(id engine.Identity) string { return id.Node + ".internal." + id.Cluster }

func peerURL(node string) string { return "unix://" + node + ":2380" }
