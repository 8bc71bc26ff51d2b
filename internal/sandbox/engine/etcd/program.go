package etcd

import (
	"net"
	"path/filepath"
	"strings"
)

// NewOf is New for members that run an etcd program, such as another version's. Their files are far larger.
func NewOf(dir, program string) (*Engine, error) {
	dir, err := filepath.Abs(dir)
	return &Engine{dir: dir, program: program, external: true}, err
}

// flags returns what settings does for an etcd program, and the free address that it is told to serve on.
func (c childConfig) flags() (flags []string, address string, err error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, "", err
	}
	address, state := free.Addr().String(), "new"
	if c.Joining {
		state = "existing"
	}
	return []string{
		"--name=" + c.Node, "--data-dir=" + c.DataDir,
		"--initial-cluster-token=" + c.Token, "--initial-cluster=" + c.initialCluster(), "--initial-cluster-state=" + state,
		"--listen-peer-urls=" + peerURL(c.Node), "--initial-advertise-peer-urls=" + peerURL(c.Node),
		"--listen-client-urls=https://" + address, "--advertise-client-urls=" + c.ClientURL,
		"--cert-file=" + filepath.Join(c.KeyDir, "server.crt"), "--key-file=" + filepath.Join(c.KeyDir, "server.key"),
		"--trusted-ca-file=" + filepath.Join(c.KeyDir, "ca.crt"), "--client-cert-auth",
		"--unsafe-no-fsync", "--strict-reconfig-check=false", "--enable-grpc-gateway=false", "--log-level=error",
	}, address, free.Close()
}

func (c childConfig) initialCluster() string {
	var peers []string
	for _, node := range c.Nodes {
		peers = append(peers, node+"="+peerURL(node))
	}
	return strings.Join(peers, ",")
}
