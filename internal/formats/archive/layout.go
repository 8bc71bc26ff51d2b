package archive

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/lifeboat/lifeboat/internal/text"
)

// The names in an archive.
const (
	headerName  = "lifeboat.json"
	statePrefix = "state/"
	etcdPrefix  = "etcd/"
	etcdSuffix  = ".db"
)

// The cluster's files in an archive, as the kops state store names them.
const (
	Config         = "config"
	InstanceGroups = "instancegroup"
	PKI            = "pki"
	Secrets        = "secrets"
	ClusterAddons  = "clusteraddons"
)

// StateDirs are the directories of the kops state store that an archive holds.
var StateDirs = []string{InstanceGroups, PKI, Secrets, ClusterAddons}

// Limits far above what a cluster has, so that a small file cannot unpack into a huge one.
const (
	maxEtcdClusters = 8
	maxSnapshot     = 32 << 30
	maxStateFile    = 4 << 20
	maxStateBytes   = 32 << 20
	maxStateFiles   = 5000
	maxName         = 512
	// maxWindow is what `zstd --ultra -20` uses.
	maxWindow = 32 << 20
)

// File is a file from the cluster's directory in the kops state store.
type File struct {
	// Name is relative to that directory.
	Name string
	Body []byte
}

// Dir returns which of StateDirs the file is in, or Config.
func (f File) Dir() string {
	dir, _, _ := strings.Cut(f.Name, "/")
	return dir
}

// Holds reports whether an archive can hold the named file of the kops state store.
func Holds(name string) bool {
	dir, _, below := strings.Cut(name, "/")
	odd := func(r rune) bool { return r == '\\' || !unicode.IsPrint(r) }
	switch {
	case name == Config:
		return true
	case !below || len(name) > maxName || !fs.ValidPath(name) || strings.ContainsFunc(name, odd):
		return false
	}
	// kops takes any file named config, however deep, for a cluster.
	return slices.Contains(StateDirs, dir) && path.Base(name) != Config
}

// tally holds the entries of one archive to the layout, for the writer and the reader alike.
type tally struct {
	header *Header
	// isDir has each file so far, and each directory above one.
	isDir      map[string]bool
	stateFiles int
	stateBytes int64
}

func newTally(header *Header) *tally { return &tally{header: header, isDir: map[string]bool{}} }

// add returns an error unless a file of this name and size may come next.
func (t *tally) add(name string, size int64) error {
	limit := int64(maxStateFile)
	if state, ok := strings.CutPrefix(name, statePrefix); ok && Holds(state) {
		t.stateFiles++
		t.stateBytes += size
	} else if t.etcdOf(name) != "" {
		limit = maxSnapshot
	} else {
		return outsideLayout(name)
	}
	switch {
	case size > limit:
		return fmt.Errorf("%q has %s, and the limit is %s", name, text.Bytes(size), text.Bytes(limit))
	case t.stateFiles > maxStateFiles || t.stateBytes > maxStateBytes:
		return fmt.Errorf("the cluster's files are more than %d, or larger than %s together", maxStateFiles, text.Bytes(maxStateBytes))
	}
	return t.claim(name)
}

func outsideLayout(name string) error {
	return fmt.Errorf("%.200q is outside the layout of an archive", name)
}

func (t *tally) claim(name string) error {
	if _, taken := t.isDir[name]; taken {
		return fmt.Errorf("%q is there twice", name)
	}
	t.isDir[name] = false
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if isDir, taken := t.isDir[dir]; taken && !isDir {
			return fmt.Errorf("%q is both a file and a directory", dir)
		}
		t.isDir[dir] = true
	}
	return nil
}

// etcdOf returns the etcd cluster whose snapshot has this name, or "".
func (t *tally) etcdOf(name string) string {
	for _, etcd := range t.header.Etcd {
		if name == snapshotName(etcd.Name) {
			return etcd.Name
		}
	}
	return ""
}

func snapshotName(etcd string) string { return etcdPrefix + etcd + etcdSuffix }

// complete returns an error unless every file that an archive must have was added.
func (t *tally) complete() error {
	required := []string{statePrefix + Config}
	for _, etcd := range t.header.Etcd {
		required = append(required, snapshotName(etcd.Name))
	}
	for _, name := range required {
		if isDir, there := t.isDir[name]; !there || isDir {
			return fmt.Errorf("%q is missing", name)
		}
	}
	return nil
}
