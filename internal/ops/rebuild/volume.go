package rebuild

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	etcdutl "go.etcd.io/etcd/etcdutl/v3/snapshot"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
)

// walSize is far more than a new log needs. etcdutl makes it 64 MB of zeros, and etcd lets it grow.
const walSize = 256 << 10

// generation is one etcd cluster as it is created anew. Its members differ only in their logs' header.
type generation struct {
	etcdCluster
	data *database
	// token names the data directory, and gives the cluster and its members new ids.
	token string
}

func newGeneration(etcd etcdCluster, data *database, revision int64) (generation, error) {
	return generation{etcdCluster: etcd, data: data, token: rand.Text()}, data.bump(revision)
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
			err = fmt.Errorf("etcdutl failed: %v", cause)
		}
	}()
	peers := lists.Map(g.nodes, func(peer kops.Node) string { return peer.Name + "=" + peer.PeerURL })
	logger := zap.NewNop().WithOptions(zap.WithFatalHook(zapcore.WriteThenPanic))
	return etcdutl.NewV3(logger).Restore(etcdutl.RestoreConfig{
		SnapshotPath:        g.data.path,
		SkipHashCheck:       true, // it was checked when the source was opened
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
