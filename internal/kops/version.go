package kops

import (
	"regexp"
	"slices"
	"strconv"
)

// Version is the major, minor and patch number of kops, Kubernetes or etcd.
type Version [3]int

var versionPattern = regexp.MustCompile(`(\d{1,6})\.(\d{1,6})(?:\.(\d{1,8}))?`)

// ParseVersion finds the version in text such as "1.34.3", "v3.5" or "1.37.0-alpha.1".
func ParseVersion(text string) (Version, bool) {
	var version Version
	match := versionPattern.FindStringSubmatch(text)
	if match == nil {
		return version, false
	}
	for i, part := range match[1:] {
		version[i], _ = strconv.Atoi(part) // a missing patch number is 0
	}
	return version, true
}

// Before reports whether v is older than other.
func (v Version) Before(other Version) bool { return slices.Compare(v[:], other[:]) < 0 }

// OldestRebuilt is the first etcd that volumes can be rebuilt for.
var OldestRebuilt = Version{3, 5}

// CanRebuild reports whether etcd-manager runs the cluster's etcd, and at a version that volumes can be rebuilt for.
func (s *State) CanRebuild() bool {
	version, known := ParseVersion(s.Spec.Etcd(MainEtcd).Version)
	return s.managed(MainEtcd, false) && (!known || !version.Before(OldestRebuilt))
}
