package sandbox

import (
	"fmt"
	"strconv"
	"strings"
)

// Kops is a kops version. It decides a cluster's tags, mounter, defaults and state store.
type Kops string

// One version from each era.
const (
	// KopsProtokube mounts with protokube, uses launch configurations and has no control files.
	KopsProtokube Kops = "1.11.1"
	// KopsMaster mounts with etcd-manager and knows only the master role tag.
	KopsMaster Kops = "1.25.4"
	// KopsControlPlane has both role tags and the termination hook, and adds a blank member back by itself.
	KopsControlPlane Kops = "1.36.2"
)

func (k Kops) minor() int { return minorOf(string(k)) }

// minorOf returns the second number of a version, or 0 if it has none.
func minorOf(version string) int {
	_, rest, _ := strings.Cut(version, ".")
	minor, _, _ := strings.Cut(rest, ".")
	n, _ := strconv.Atoi(minor)
	return n
}

// since returns newer from kops 1.minor on, and older before.
func since[T any](k Kops, minor int, newer, older T) T {
	if k.minor() >= minor {
		return newer
	}
	return older
}

func (k Kops) protokube() bool { return k.minor() < 12 }

// kubernetes returns the matching Kubernetes version.
func (k Kops) kubernetes() string { return fmt.Sprintf("1.%d.3", min(k.minor(), 34)) }

func (k Kops) defaultEtcd() string {
	switch minor := k.minor(); {
	case minor >= 37:
		return "3.7.0"
	case minor >= 34:
		return "3.6.12"
	case minor >= 22:
		return "3.5.4"
	case minor >= 17:
		return "3.4.3"
	default:
		return "3.2.24"
	}
}

// ships reports whether masters have the binary of an etcd version, judged by its minor version.
func (k Kops) ships(etcd string) bool {
	oldest := since(k, 36, 5, since(k, 28, 4, 1))
	return k.protokube() || strings.HasPrefix(etcd, "3.") && minorOf(etcd) >= oldest && minorOf(etcd) <= minorOf(k.defaultEtcd())
}
