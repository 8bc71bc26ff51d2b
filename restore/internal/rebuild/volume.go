package rebuild

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	etcdutl "go.etcd.io/etcd/etcdutl/v3/snapshot"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/lifeboat/lifeboat/internal/etcddata/blocks"
	"github.com/lifeboat/lifeboat/internal/etcddata/mkfs"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/volumes"
)

const (
	// walSize is far more than a new log needs. etcdutl makes it 64 MB of zeros, and etcd lets it grow.
	walSize = 256 << 10
	// builders is how many members etcdutl works on at once. Each takes newLogs of scratch space meanwhile.
	builders, newLogs = 2, 128 << 20
)

// generation is one etcd cluster as it is created anew. Its members differ only in their logs' header,
// so etcdutl gets an empty database, and all their images read the real one from the same file.
type generation struct {
	etcdCluster
	data, empty *database
	// token names the data directory, and gives the cluster and its members new ids.
	token string
}

// volumeImages holds the members' volumes, in the order of the roster.
type volumeImages []*mkfs.Image

func (v volumeImages) close() {
	for _, image := range v {
		_ = image.Close() // its files were only read
	}
}

// build lays out every member's volume. The caller must close them, even after an error.
func (i *Import) build(ctx context.Context) (images volumeImages, err error) {
	empty, err := newDatabase(i.scratch, "empty")
	if err != nil {
		return nil, err
	}
	for _, etcd := range i.etcds {
		g := generation{etcdCluster: etcd, data: i.contents[etcd.name].database, empty: empty, token: rand.Text()}
		root := func(member volumes.Member) string { return i.scratch.Path(kops.NodeName(member.Etcd, member.Name)) }
		err := wait.Limited(ctx, builders, etcd.members, func(_ context.Context, _ int, member volumes.Member) error {
			return g.writeVolume(root(member), g.node(member))
		})
		if err != nil {
			return images, err
		}
		version, _ := kops.ParseVersion(etcd.version)
		if err := g.data.adopt(filepath.Join(root(etcd.members[0]), g.databaseName()), version, i.Origin.Revision); err != nil {
			return images, fmt.Errorf("write the database of etcd cluster %s: %w", etcd.name, err)
		}
		for _, member := range etcd.members {
			image, err := mkfs.Build(volumeTree{os.DirFS(root(member)), g}, volumeSize(i.members[len(images)]))
			if err != nil {
				return images, fmt.Errorf("lay out the volume of %s: %w", member, err)
			}
			images = append(images, image)
		}
	}
	return images, nil
}

func volumeSize(stamp memberVolume) int64 { return int64(stamp.Shape.SizeGiB) << 30 }

// uploadSize returns about how many bytes the images will have.
func (i *Import) uploadSize() (size int64) {
	for _, stamp := range i.members {
		size += i.contents[stamp.Member.Etcd].size + walSize
		if bare, err := mkfs.Build(embed.FS{}, volumeSize(stamp)); err == nil { // no files, so nothing to close
			size += blocks.UploadSize(bare)
		}
	}
	return size
}

// volumeTree is a member's files, with the generation's database in place of the empty one.
type volumeTree struct {
	files fs.FS
	generation
}

func (v volumeTree) Open(name string) (fs.File, error) {
	if name == v.databaseName() {
		return os.Open(v.data.path)
	}
	return v.files.Open(name)
}

func (g generation) databaseName() string { return path.Join("data", g.token, "member", "snap", "db") }

func (g generation) node(member volumes.Member) kops.Node {
	return lists.First(g.nodes, func(node kops.Node) bool { return node.Name == kops.NodeName(member.Etcd, member.Name) })
}

// writeVolume fills the directory root with a member's files in etcd-manager's
// layout. It leaves out pki/, which etcd-manager writes at every start.
func (g generation) writeVolume(root string, node kops.Node) error {
	dataDir := filepath.Join(root, "data", g.token)
	if err := g.restore(dataDir, node); err != nil {
		return fmt.Errorf("write the data directory of %s: %w", node.Name, err)
	}
	logs, err := filepath.Glob(filepath.Join(dataDir, "member", "wal", "*.wal"))
	for _, log := range logs {
		err = errors.Join(err, os.Truncate(log, walSize))
	}
	return errors.Join(err, os.WriteFile(filepath.Join(root, "state"), g.state(), 0o600))
}

// restore is `etcdutl snapshot restore`.
func (g generation) restore(dataDir string, node kops.Node) (err error) {
	defer func() {
		if cause := recover(); cause != nil { // etcd's storage code panics when it cannot write
			err = fmt.Errorf("etcdutl failed: %v; check the free space in %s", cause, os.TempDir())
		}
	}()
	peers := lists.Map(g.nodes, func(peer kops.Node) string { return peer.Name + "=" + peer.PeerURL })
	logger := zap.NewNop().WithOptions(zap.WithFatalHook(zapcore.WriteThenPanic))
	return etcdutl.NewV3(logger).Restore(etcdutl.RestoreConfig{
		SnapshotPath:        g.empty.path,
		SkipHashCheck:       true,
		OutputDataDir:       dataDir,
		Name:                node.Name,
		PeerURLs:            []string{node.PeerURL},
		InitialCluster:      strings.Join(peers, ","),
		InitialClusterToken: g.token,
	})
}

// state returns etcd-manager's protobuf message EtcdState for a cluster that exists and is not quarantined.
func (g generation) state() []byte {
	const (
		stateCluster, stateVersion = 2, 3
		clusterToken, clusterNodes = 5, 7

		nodeName, nodePeer, nodeClient, nodeQuarantine, nodeTLS = 1, 2, 3, 4, 5
	)
	cluster := appendField(nil, clusterToken, g.token)
	for _, node := range g.nodes {
		message := appendField(nil, nodeName, node.Name)
		message = appendField(message, nodePeer, node.PeerURL)
		message = appendField(message, nodeClient, node.ClientURL)
		message = appendField(message, nodeQuarantine, node.QuarantineURL)
		message = protowire.AppendTag(message, nodeTLS, protowire.VarintType)
		message = protowire.AppendVarint(message, protowire.EncodeBool(strings.HasPrefix(node.ClientURL, "https:")))
		cluster = appendField(cluster, clusterNodes, string(message))
	}
	return appendField(appendField(nil, stateCluster, string(cluster)), stateVersion, g.version)
}

func appendField(message []byte, number protowire.Number, value string) []byte {
	return protowire.AppendString(protowire.AppendTag(message, number, protowire.BytesType), value)
}
