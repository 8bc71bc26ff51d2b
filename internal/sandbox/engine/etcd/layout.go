package etcd

import (
	"crypto/tls"
	"fmt"
	"path"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	"sigs.k8s.io/yaml"

	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
)

const (
	stateFile   = "state"
	manifestDir = "k8s.io/manifests/"
)

// protokubeSuffix tells apart the files of protokube's etcd clusters.
func protokubeSuffix(state engine.State) string {
	if state.Etcd == "main" {
		return ""
	}
	return "-" + state.Etcd
}

func dataDir(state engine.State) string {
	if state.Protokube {
		return "var/etcd/data" + protokubeSuffix(state)
	}
	return "data/" + state.Token
}

func keyDir(state engine.State) string {
	if state.Protokube {
		return "srv"
	}
	return "pki/" + state.Token
}

// manifest stands in for protokube's pod manifest, which only the sandbox reads.
type manifest struct {
	Kind  string       `json:"kind"`
	State engine.State `json:"sandbox"`
}

// The field numbers of etcd-manager's EtcdState, EtcdCluster and EtcdNode.
const (
	stateCluster, stateVersion              = 2, 3
	clusterSize, clusterToken, clusterNodes = 1, 5, 7
	nodeName, nodePeerURLs, nodeTLS         = 1, 2, 5
)

// stateAsFile returns the name and content of the file that records a state.
func stateAsFile(state engine.State) (string, []byte) {
	if state.Protokube {
		body, _ := yaml.Marshal(manifest{"Pod", state}) // plain strings always marshal
		return manifestDir + "etcd" + protokubeSuffix(state) + ".manifest", body
	}
	cluster := appendBytes(appendNumber(nil, clusterSize, len(state.Nodes)), clusterToken, state.Token)
	for _, name := range state.Nodes {
		node := appendNumber(appendBytes(appendBytes(nil, nodeName, name), nodePeerURLs, peerURL(name)), nodeTLS, 1)
		cluster = appendBytes(cluster, clusterNodes, string(node))
	}
	return stateFile, appendBytes(appendBytes(nil, stateCluster, string(cluster)), stateVersion, state.Version)
}

func appendBytes(message []byte, field protowire.Number, value string) []byte {
	return protowire.AppendString(protowire.AppendTag(message, field, protowire.BytesType), value)
}

func appendNumber(message []byte, field protowire.Number, value int) []byte {
	return protowire.AppendVarint(protowire.AppendTag(message, field, protowire.VarintType), uint64(value))
}

// readState returns the state that files record. A damaged record counts as none.
func readState(files engine.Files) (engine.State, bool) {
	for name, body := range files {
		var m manifest
		if strings.HasPrefix(name, manifestDir) && yaml.Unmarshal(body, &m) == nil {
			return m.State, m.State.Token != ""
		}
	}
	var state engine.State
	for _, version := range fields(files[stateFile], stateVersion) {
		state.Version = string(version)
	}
	for _, cluster := range fields(files[stateFile], stateCluster) {
		for _, token := range fields(cluster, clusterToken) {
			state.Token = string(token)
		}
		for _, node := range fields(cluster, clusterNodes) {
			for _, name := range fields(node, nodeName) {
				state.Nodes = append(state.Nodes, string(name))
			}
		}
	}
	return state, state.Token != ""
}

// fields returns the values of a length-delimited field, or none if the message is malformed.
func fields(message []byte, want protowire.Number) [][]byte {
	var values [][]byte
	for len(message) > 0 {
		field, kind, length := protowire.ConsumeField(message)
		if length < 0 {
			return nil
		}
		if field == want && kind == protowire.BytesType {
			_, _, tag := protowire.ConsumeTag(message)
			value, _ := protowire.ConsumeBytes(message[tag:])
			values = append(values, value)
		}
		message = message[length:]
	}
	return values
}

// issueKeys reissues a member's certificates, as etcd-manager does at every start. Like etcd-manager, it fails on
// a key file that is there but cannot be read.
func issueKeys(files engine.Files, id engine.Identity, state engine.State) error {
	for _, stem := range []string{"clients/server", "peers/me"} {
		stem = path.Join(keyDir(state), stem)
		if key, exists := files[stem+".key"]; exists {
			if _, err := tls.X509KeyPair(files[stem+".crt"], key); err != nil {
				return fmt.Errorf("error loading key %s.key: %w", stem, err)
			}
		}
		leaf := id.ClientsCA.Server(id.Node, hostName(id), "127.0.0.1")
		files[stem+".crt"], files[stem+".key"], files[path.Dir(stem)+"/ca.crt"] = leaf.CertPEM, leaf.KeyPEM, id.ClientsCA.CertPEM
	}
	return nil
}
