package kops

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/store"
)

// Node is a member as etcd-manager describes it to the others.
type Node struct {
	Name                              string
	PeerURL, ClientURL, QuarantineURL string
}

// defaultPorts holds each etcd cluster's peer, client and quarantine port.
var defaultPorts = map[string][3]int{
	MainEtcd: {2380, 4001, 3994},
	"events": {2381, 4002, 3995},
	"cilium": {2382, 4003, 3992},
	"leases": {2383, 4004, 4005},
}

var managerFlag = regexp.MustCompile(`--(peer-urls|client-urls|quarantine-client-urls|dns-suffix)=([^\s"']*)`)

// Nodes returns the named members of an etcd cluster. It goes by the flags in
// etcd-manager's manifest, and by kops's defaults where there is none.
func (s *State) Nodes(ctx context.Context, cluster, etcd string, members []string) ([]Node, error) {
	flags := map[string]string{"dns-suffix": ".internal." + cluster}
	if ports, known := defaultPorts[etcd]; known {
		for i, flag := range []string{"peer-urls", "client-urls", "quarantine-client-urls"} {
			flags[flag] = fmt.Sprintf("https://__name__:%d", ports[i])
		}
	}
	manifest, err := s.managerManifest(ctx, etcd)
	if err != nil {
		return nil, err
	}
	for _, match := range managerFlag.FindAllSubmatch(manifest, -1) {
		flags[string(match[1])] = string(match[2])
	}
	if flags["peer-urls"] == "" {
		return nil, fmt.Errorf("nothing says on which port the members of etcd cluster %q reach each other", etcd)
	}
	var nodes []Node
	for _, member := range slices.Sorted(slices.Values(members)) {
		name := NodeName(etcd, member)
		host := strings.TrimSuffix(name+"."+strings.TrimPrefix(flags["dns-suffix"], "."), ".")
		url := func(flag string) string { return strings.ReplaceAll(flags[flag], "__name__", host) }
		nodes = append(nodes, Node{name, url("peer-urls"), url("client-urls"), url("quarantine-client-urls")})
	}
	return nodes, nil
}

// managerManifest returns the pod manifest of any of an etcd cluster's members, or nil.
func (s *State) managerManifest(ctx context.Context, etcd string) ([]byte, error) {
	names := lists.Map(s.Spec.Etcd(etcd).Members, func(member EtcdMember) string { return etcd + "-" + member.InstanceGroup })
	for _, name := range append(names, etcd) { // older releases write one for all members
		manifest, _, err := s.dir.Get(ctx, "manifests/etcd/"+name+".yaml")
		if !errors.Is(err, store.ErrNotFound) {
			return manifest, err
		}
	}
	return nil, nil
}
