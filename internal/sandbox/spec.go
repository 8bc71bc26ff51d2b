package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Launcher is what a cluster's groups launch instances from.
type Launcher string

// The launchers.
const (
	LaunchTemplate      Launcher = "template"
	LaunchConfiguration Launcher = "configuration"
	MixedInstances      Launcher = "mixed"
)

// Spec describes a cluster. Every field has a default.
type Spec struct {
	Name    string   // default: DefaultName; one that ends in .k8s.local has no Route 53 zone
	Masters int      // 1, 3 (default) or 5
	Members []string // the members' names, which also name the masters; default: a, b, c...
	Zones   int      // default: one for each master
	Etcd    []string // default: main and events; cilium and leases may be added
	Workers int      // default: 2; negative for none
	// APIServers is the size of a group that runs API servers and no etcd. By default there is no such group.
	APIServers int

	Kops        Kops     // default: KopsControlPlane
	EtcdVersion string   // default: that of Kops
	Launcher    Launcher // default: that of Kops

	VolumeType  string            // gp2, gp3, io1 or io2; default: that of Kops
	Iops        int32             // default: the type's
	Throughput  int32             // default: the type's
	Unencrypted bool              // volumes are otherwise encrypted from kops 1.20
	KMS         bool              // encrypt with a customer-managed key
	Tags        map[string]string // cloud labels, on volumes and groups
	FillTags    bool              // add labels until each volume has EC2's limit of 50

	// OpenAttachPolicy lets masters attach any volume, as kops's legacy IAM mode did. Otherwise they may attach
	// only those whose KubernetesCluster tag, and from kops 1.22 whose k8s.io/role/master tag, is right.
	OpenAttachPolicy bool
}

// DefaultName is the name of a cluster whose Spec gives none.
const DefaultName = "sandbox.example.com"

const maxTags = 50

// clientPorts are the ports that kops gives its etcd clusters.
var clientPorts = map[string]int{"main": 4001, "events": 4002, "cilium": 4003, "leases": 4004}

var (
	namePattern    = regexp.MustCompile(`^[a-z0-9]([-a-z0-9.]{0,98}[a-z0-9])?$`)
	versionPattern = regexp.MustCompile(`^\d{1,3}\.\d{1,3}\.\d{1,3}$`)
)

// Check returns what is wrong with the spec, if anything.
func (s Spec) Check() error {
	_, err := s.complete()
	return err
}

// complete returns the spec with its defaults filled in, or what is wrong with it.
func (s Spec) complete() (Spec, error) {
	s.Name, s.Kops = cmp.Or(s.Name, DefaultName), cmp.Or(s.Kops, KopsControlPlane)
	s.Masters, s.Workers = cmp.Or(s.Masters, len(s.Members), 3), max(cmp.Or(s.Workers, 2), 0)
	if !slices.Contains([]int{1, 3, 5}, s.Masters) {
		return s, fmt.Errorf("a cluster has 1, 3 or 5 masters, not %d", s.Masters)
	}
	if len(s.Members) == 0 {
		s.Members = strings.Split("abcde"[:s.Masters], "")
	}
	if len(s.Etcd) == 0 {
		s.Etcd = []string{"main", "events"}
	}
	s.Zones, s.EtcdVersion = cmp.Or(s.Zones, s.Masters), cmp.Or(s.EtcdVersion, s.Kops.defaultEtcd())
	s.Launcher = cmp.Or(s.Launcher, since(s.Kops, 19, LaunchTemplate, LaunchConfiguration))
	s.VolumeType = cmp.Or(s.VolumeType, since(s.Kops, 20, "gp3", "gp2"))
	s.Unencrypted = !s.KMS && (s.Unencrypted || s.Kops.minor() < 20)
	if strings.HasPrefix(s.VolumeType, "io") {
		s.Iops = cmp.Or(s.Iops, 1000)
	}
	s.Tags = merge(s.Tags)
	for i := 0; s.FillTags && len(s.volumeTags("main", s.Members[0])) < maxTags; i++ {
		s.Tags[fmt.Sprintf("label-%02d", i)] = "filler"
	}
	return s, errors.Join(s.checkLayout(), s.checkVersions(), s.checkVolumes())
}

func (s Spec) checkLayout() error {
	switch {
	case !namePattern.MatchString(s.Name):
		return fmt.Errorf("%q is not a cluster name: use a lower-case DNS name such as %s", s.Name, DefaultName)
	case len(s.Members) != s.Masters || !distinct(s.Members):
		return fmt.Errorf("%d masters need as many different member names, not %q", s.Masters, s.Members)
	case s.Zones < 1 || s.Zones > s.Masters:
		return fmt.Errorf("%d masters fill between 1 and %[1]d zones, not %d", s.Masters, s.Zones)
	case !slices.Contains(s.Etcd, "main") || !distinct(s.Etcd) || slices.ContainsFunc(s.Etcd, func(e string) bool { return clientPorts[e] == 0 }):
		return fmt.Errorf("the etcd clusters are main and any of events, cilium and leases, once each, not %q", s.Etcd)
	case !slices.Contains([]Launcher{LaunchTemplate, LaunchConfiguration, MixedInstances}, s.Launcher):
		return fmt.Errorf("the launcher is template, configuration or mixed, not %q", s.Launcher)
	}
	return nil
}

func (s Spec) checkVersions() error {
	switch {
	case !versionPattern.MatchString(string(s.Kops)) || !strings.HasPrefix(string(s.Kops), "1.") || s.Kops.minor() < 9:
		return fmt.Errorf("%q is not a kops version from 1.9.0 on, such as %s", s.Kops, KopsControlPlane)
	case !versionPattern.MatchString(s.EtcdVersion) || !s.Kops.ships(s.EtcdVersion):
		return fmt.Errorf("kops %s does not ship etcd %q; its default is %s", s.Kops, s.EtcdVersion, s.Kops.defaultEtcd())
	}
	return nil
}

func (s Spec) checkVolumes() error {
	for key := range s.Tags {
		if key == "" || strings.HasPrefix(key, "aws:") || strings.HasPrefix(key, etcdTagPrefix) {
			return fmt.Errorf("%q cannot be the key of an extra tag: it is empty, or AWS or kops sets that", key)
		}
	}
	switch tags := len(s.volumeTags("main", s.Members[0])); {
	case !slices.Contains([]string{"gp2", "gp3", "io1", "io2"}, s.VolumeType):
		return fmt.Errorf("the volume type is gp2, gp3, io1 or io2, not %q", s.VolumeType)
	case s.Iops < 0 || s.Iops > 0 && s.VolumeType == "gp2":
		return fmt.Errorf("a %s volume cannot have %d IOPS; leave the setting out", s.VolumeType, s.Iops)
	case tags > maxTags:
		return fmt.Errorf("a volume would have %d tags and EC2 allows %d; give fewer", tags, maxTags)
	}
	return nil
}

func distinct(names []string) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(names)))) == len(names)
}

func (s Spec) quorum() int { return s.Masters/2 + 1 }

// zone returns the zone of a master and of the members named after it.
func (s Spec) zone(master string) string {
	return Region + string(rune('a'+slices.Index(s.Members, master)%s.Zones))
}

// nodeName is the name by which etcd knows a member.
func nodeName(etcd, member string) string {
	if etcd == "main" {
		return "etcd-" + member
	}
	return "etcd-" + etcd + "-" + member
}
