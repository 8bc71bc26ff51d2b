package etcd

import (
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"go.etcd.io/etcd/api/v3/version"
	"go.etcd.io/etcd/client/pkg/v3/transport"
	"go.etcd.io/etcd/pkg/v3/featuregate"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/features"
	"go.etcd.io/etcd/server/v3/storage/backend"
	"go.etcd.io/etcd/server/v3/storage/wal"
)

// childVariable holds a childConfig in the environment of a process that is to be a member.
const childVariable = "LIFEBOAT_SANDBOX_MEMBER"

type childConfig struct {
	Node, Token, ClientURL string
	Version                string
	Nodes                  []string
	Joining                bool
	DataDir, KeyDir        string
}

// checksCorruption reports whether the member compares its data with its peers' when it starts,
// and stops if they differ. etcd-manager turns that on for etcd 3.5.
func (c childConfig) checksCorruption() bool { return strings.HasPrefix(c.Version, "3.5.") }

// init takes over before main, so that a test binary can be a member with no TestMain of its own.
func init() {
	if config := os.Getenv(childVariable); config != "" {
		fmt.Fprintln(os.Stderr, runChild(config))
		os.Exit(1)
	}
}

// runChild serves, having written its client address to standard output, until its parent goes away.
func runChild(encoded string) error {
	var config childConfig
	if err := json.Unmarshal([]byte(encoded), &config); err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(0)
	}()
	wal.SegmentSizeBytes, backend.InitialMmapSize = 1<<20, 256<<20
	// The linked-in etcd then writes the files of the older one that the cluster claims to run.
	if strings.HasPrefix(config.Version, "3.5.") || strings.HasPrefix(config.Version, "3.6.") {
		version.Version = config.Version
	} else if strings.HasPrefix(config.Version, "3.4.") { // the oldest that it can be, so that an upgrade is no downgrade
		version.Version = "3.5.0"
	}
	settings, err := config.settings()
	if err != nil {
		return err
	}
	server, err := embed.StartEtcd(settings)
	if err != nil {
		return err
	}
	fmt.Fprintln(os.Stdout, server.Clients[0].Addr())
	select {
	case err := <-server.Err():
		return err
	case <-server.Server.StopNotify():
		return fmt.Errorf("%s has stopped", config.Node)
	}
}

func (c childConfig) settings() (*embed.Config, error) {
	peer, err := url.Parse(peerURL(c.Node))
	if err != nil {
		return nil, err
	}
	client, err := url.Parse(c.ClientURL)
	if err != nil {
		return nil, err
	}
	s := embed.NewConfig()
	s.Name, s.Dir, s.InitialClusterToken, s.InitialCluster = c.Node, c.DataDir, c.Token, c.initialCluster()
	if c.Joining {
		s.ClusterState = embed.ClusterStateFlagExisting
	}
	s.ListenPeerUrls, s.AdvertisePeerUrls = []url.URL{*peer}, []url.URL{*peer}
	s.ListenClientUrls, s.AdvertiseClientUrls = []url.URL{{Scheme: "https", Host: "127.0.0.1:0"}}, []url.URL{*client}
	s.ClientTLSInfo = transport.TLSInfo{
		CertFile: filepath.Join(c.KeyDir, "server.crt"), KeyFile: filepath.Join(c.KeyDir, "server.key"),
		TrustedCAFile: filepath.Join(c.KeyDir, "ca.crt"), ClientCertAuth: true,
	}
	s.TickMs, s.ElectionMs = 100, 1000
	if c.checksCorruption() {
		if err := s.ServerFeatureGate.(featuregate.MutableFeatureGate).Set(string(features.InitialCorruptCheck) + "=true"); err != nil {
			return nil, err
		}
	}
	s.UnsafeNoFsync, s.StrictReconfigCheck, s.EnableGRPCGateway, s.LogLevel = true, false, false, "error"
	return s, nil
}
