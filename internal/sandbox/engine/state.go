package engine

import "google.golang.org/protobuf/encoding/protowire"

// StateFile is the name of etcd-manager's state file on a volume.
const StateFile = "state"

// The field numbers of etcd-manager's EtcdState, EtcdCluster and EtcdNode.
const (
	stateCluster, stateVersion              = 2, 3
	clusterSize, clusterToken, clusterNodes = 1, 5, 7
	nodeName, nodePeerURLs, nodeTLS         = 1, 2, 5
)

// Encode returns the content of the state file.
func (s State) Encode(peerURL func(node string) string) []byte {
	cluster := appendBytes(appendNumber(nil, clusterSize, len(s.Nodes)), clusterToken, s.Token)
	for _, name := range s.Nodes {
		node := appendNumber(appendBytes(appendBytes(nil, nodeName, name), nodePeerURLs, peerURL(name)), nodeTLS, 1)
		cluster = appendBytes(cluster, clusterNodes, string(node))
	}
	return appendBytes(appendBytes(nil, stateCluster, string(cluster)), stateVersion, s.Version)
}

func appendBytes(message []byte, field protowire.Number, value string) []byte {
	return protowire.AppendString(protowire.AppendTag(message, field, protowire.BytesType), value)
}

func appendNumber(message []byte, field protowire.Number, value int) []byte {
	return protowire.AppendVarint(protowire.AppendTag(message, field, protowire.VarintType), uint64(value))
}

// DecodeState reads a state file. The state of a damaged one has no token.
func DecodeState(file []byte) State {
	var state State
	for _, version := range fields(file, stateVersion) {
		state.Version = string(version)
	}
	for _, cluster := range fields(file, stateCluster) {
		for _, token := range fields(cluster, clusterToken) {
			state.Token = string(token)
		}
		for _, node := range fields(cluster, clusterNodes) {
			for _, name := range fields(node, nodeName) {
				state.Nodes = append(state.Nodes, string(name))
			}
		}
	}
	return state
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
