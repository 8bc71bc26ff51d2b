package kops

import "strings"

// MainEtcd is the etcd cluster that holds Kubernetes's objects.
const MainEtcd = "main"

// Etcds are the only names that kops gives an etcd cluster.
var Etcds = []string{MainEtcd, "events", "cilium", "leases"}

// NodeName returns the name by which etcd and etcd-manager know a member.
func NodeName(etcd, member string) string {
	if etcd == MainEtcd {
		return "etcd-" + member
	}
	return "etcd-" + etcd + "-" + member
}

// EtcdOf returns the etcd cluster of the member with this NodeName.
func EtcdOf(node string) string {
	for _, etcd := range Etcds {
		if etcd != MainEtcd && strings.HasPrefix(node, NodeName(etcd, "")) {
			return etcd
		}
	}
	return MainEtcd
}

// Majority returns the size of a quorum of n members.
func Majority(n int) int { return n/2 + 1 }
