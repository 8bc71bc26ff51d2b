// Package kops reads a cluster's directory in the kops state store: its spec,
// its keys, what nodeup boots from, and etcd-manager's control files.
package kops

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"sigs.k8s.io/yaml"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/store"
)

// State is one cluster in the state store.
type State struct {
	// Cache, if set, has the keysets and nodeup configs read once.
	Cache *store.Cache
	Spec  Spec
	// Config is the cluster spec as the operator wrote it.
	Config []byte

	// Edited reports that Config has changed since kops last applied it.
	Edited bool

	// home holds the spec and the instance groups, and dir everything else.
	home, dir *store.Store
	cfg       aws.Config
	// legacy reports that a kops before 1.22 last applied the spec.
	legacy bool
}

// Spec is the part of a cluster spec that lifeboat needs.
type Spec struct {
	KubernetesVersion string `json:"kubernetesVersion"`
	ConfigBase        string `json:"configBase"`
	KeyStore          string `json:"keyStore"`
	SecretStore       string `json:"secretStore"`
	EncryptionConfig  bool   `json:"encryptionConfig"`
	KubeAPIServer     struct {
		// EncryptionProviderConfig is set by operators who bring the file to the masters themselves.
		EncryptionProviderConfig string `json:"encryptionProviderConfig"`
	} `json:"kubeAPIServer"`
	EtcdClusters []EtcdCluster `json:"etcdClusters"`
	Subnets      []struct {
		Zone string `json:"zone"`
	} `json:"subnets"`

	// generation rises with each edit that changes the spec.
	generation int64
}

// EtcdCluster is one of a cluster's etcd clusters.
type EtcdCluster struct {
	Name     string       `json:"name"`
	Provider string       `json:"provider"`
	Version  string       `json:"version"`
	Members  []EtcdMember `json:"etcdMembers"`
	// Image, if set, supplies the only etcd version that the masters have.
	Image   string `json:"image"`
	Manager struct {
		Image string     `json:"image"`
		Env   []Variable `json:"env"`
	} `json:"manager"`
	Backups struct {
		BackupStore string `json:"backupStore"`
	} `json:"backups"`
}

// EtcdMember is a member and what the spec demands of its volume.
type EtcdMember struct {
	Name            string `json:"name"`
	InstanceGroup   string `json:"instanceGroup"`
	EncryptedVolume *bool  `json:"encryptedVolume"`
	KMSKeyID        string `json:"kmsKeyId"`
}

// Read returns the named cluster in the state store at url. When the store is
// there and the cluster is not, the error wraps store.ErrNotFound.
func Read(ctx context.Context, url, cluster string, cfg aws.Config) (*State, error) {
	if url == "" {
		return nil, failure.Usage("the kops state store is not named").Next("Pass --state s3://BUCKET, or set KOPS_STATE_STORE.")
	}
	dir, err := store.OpenNamed(url, cluster, cfg)
	if err != nil {
		return nil, err
	}
	state := &State{home: dir, dir: dir, cfg: cfg}
	state.Config, _, err = dir.Get(ctx, "config")
	if errors.Is(err, store.ErrNotFound) {
		return nil, failure.Refused("the state store has no cluster %s: %w", cluster, err).
			Next("Check --name and --state; `kops get clusters` lists the store's clusters.")
	} else if err != nil {
		return nil, err
	}
	if state.Spec, err = parseSpec(state.Config); err != nil {
		return nil, failure.Refused("%s is not a cluster spec: %w", dir.URL("config"), err).Next("Fix the file; `kops get cluster` must be able to read it too.")
	}
	if base, err := store.Parse(state.Spec.ConfigBase); err == nil && base != dir.Location() {
		if state.dir, err = store.Open(base.String(), cfg); err != nil {
			return nil, err
		}
	}
	state.complete(ctx)
	return state, nil
}

// complete takes in the spec that kops last applied, which has its defaults filled
// in. Masters follow that one, so it overrules edits that were never applied.
func (s *State) complete(ctx context.Context) {
	applied, legacy, err := readApplied(ctx, s.dir)
	if err != nil {
		return
	}
	s.legacy = legacy
	// Before 1.22 the applied spec is in kops's internal form, whose generation cannot be relied on.
	s.Edited = !legacy && applied.generation != s.Spec.generation || !sameRelease(applied.KubernetesVersion, s.Spec.KubernetesVersion)
	s.Spec.KubernetesVersion = cmp.Or(applied.KubernetesVersion, s.Spec.KubernetesVersion)
	s.Spec.KeyStore = cmp.Or(applied.KeyStore, s.Spec.KeyStore)
	s.Spec.SecretStore = cmp.Or(applied.SecretStore, s.Spec.SecretStore)
	s.Spec.EncryptionConfig = applied.EncryptionConfig
	s.Spec.KubeAPIServer = applied.KubeAPIServer
	for i, edited := range s.Spec.EtcdClusters {
		if etcd := applied.Etcd(edited.Name); etcd.Name != "" {
			etcd.Members = edited.Members // what kops demands of the volumes next time
			etcd.Provider = cmp.Or(etcd.Provider, edited.Provider)
			etcd.Version = cmp.Or(etcd.Version, edited.Version)
			s.Spec.EtcdClusters[i] = etcd
		}
	}
}

// readApplied returns the spec that kops last applied, and whether it has the name that kops gave it before 1.22.
func readApplied(ctx context.Context, base *store.Store) (spec Spec, legacy bool, err error) {
	data, _, err := base.Get(ctx, "cluster-completed.spec")
	if legacy = errors.Is(err, store.ErrNotFound); legacy {
		data, _, err = base.Get(ctx, "cluster.spec")
	}
	if err != nil {
		return Spec{}, false, err
	}
	spec, err = parseSpec(data)
	return spec, legacy, err
}

// sameRelease reports whether two versions may be one. kops fills in a version that is left out.
func sameRelease(a, b string) bool {
	first, knownFirst := ParseVersion(a)
	second, knownSecond := ParseVersion(b)
	return !knownFirst || !knownSecond || first == second
}

type metadata struct {
	Generation int64 `json:"generation"`
}

func parseSpec(data []byte) (Spec, error) {
	var cluster struct {
		Metadata metadata `json:"metadata"`
		Spec     Spec     `json:"spec"`
	}
	err := yaml.Unmarshal(data, &cluster)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return Spec{}, fmt.Errorf("%s cannot be of type %s", cmp.Or(mismatch.Field, "the document"), mismatch.Value)
	} else if err != nil {
		return Spec{}, err
	}
	if len(cluster.Spec.EtcdClusters) == 0 {
		return Spec{}, errors.New("it lists no spec.etcdClusters")
	}
	cluster.Spec.generation = cluster.Metadata.Generation
	return cluster.Spec, nil
}

// Etcd returns the named etcd cluster, or the zero value.
func (s Spec) Etcd(name string) EtcdCluster {
	return lists.First(s.EtcdClusters, func(etcd EtcdCluster) bool { return etcd.Name == name })
}

// RunsEtcdIn reports whether a member of any etcd cluster is in an instance group.
func (s Spec) RunsEtcdIn(instanceGroup string) bool {
	return slices.ContainsFunc(s.EtcdClusters, func(etcd EtcdCluster) bool {
		return slices.ContainsFunc(etcd.Members, func(member EtcdMember) bool { return member.InstanceGroup == instanceGroup })
	})
}

var regionOfZone = regexp.MustCompile(`^[a-z]+(-[a-z]+)+-\d+`)

// Region returns the region of the cluster's subnets, or "".
func (s Spec) Region() string {
	for _, subnet := range s.Subnets {
		if region := regionOfZone.FindString(subnet.Zone); region != "" {
			return region
		}
	}
	return ""
}

// Version returns the kops release that last updated the cluster. It is ""
// before kops 1.19, which did not record it, and when it cannot be read.
func (s *State) Version(ctx context.Context) string {
	data, _, err := s.dir.Get(ctx, "kops-version.txt")
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(data))
}

// URL returns the cluster's directory in the state store.
func (s *State) URL() string { return s.home.URL("") }
