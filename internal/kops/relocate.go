package kops

import (
	"fmt"
	"path"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"sigs.k8s.io/yaml"

	"github.com/lifeboat/lifeboat/internal/store"
)

// Traits holds further settings of a cluster spec that the data in etcd depends on.
type Traits struct {
	// EncryptionConfig is as the operator wrote it, whether or not kops has applied it.
	EncryptionConfig      bool   `json:"encryptionConfig"`
	NonMasqueradeCIDR     string `json:"nonMasqueradeCIDR"`
	ServiceClusterIPRange string `json:"serviceClusterIPRange"`
	PodCIDR               string `json:"podCIDR"`
	ClusterDNSDomain      string `json:"clusterDNSDomain"`
	Discovery             struct {
		Store string `json:"discoveryStore"`
	} `json:"serviceAccountIssuerDiscovery"`
}

// Traits returns what the spec says. What it leaves to kops, or gives in another type, is zero.
func (s *State) Traits() Traits {
	var cluster struct {
		Spec Traits `json:"spec"`
	}
	_ = yaml.Unmarshal(s.Config, &cluster) // Config has been parsed before.
	return cluster.Spec
}

// Dir returns one of the cluster's directories, such as pki. The spec can put keys
// and secrets anywhere. The others are in home, the directory that holds the spec.
func (s *State) Dir(home *store.Store, name string) (*store.Store, error) {
	switch name {
	case "pki":
		return s.elsewhere(s.Spec.KeyStore, name)
	case "secrets":
		return s.elsewhere(s.Spec.SecretStore, name)
	}
	return home.Sub(name), nil
}

// Relocate returns a cluster as it will be once config is written to home, with every
// store that the spec names moved into home, and says what moved. It makes no call.
func Relocate(config []byte, cluster string, home *store.Store, cfg aws.Config) (state *State, moved []string, err error) {
	var document yamlObject
	if err := yaml.Unmarshal(config, &document); err != nil {
		return nil, nil, err
	}
	if name := document.object("metadata")["name"]; name != cluster {
		return nil, nil, fmt.Errorf("it is the spec of %.100q, and not of %s", fmt.Sprint(name), cluster)
	}
	state = &State{Config: config, home: home, dir: home, cfg: cfg}
	if moved = document.object("spec").moveStores(home); len(moved) > 0 {
		if state.Config, err = yaml.Marshal(document); err != nil {
			return nil, nil, err
		}
	}
	if state.Spec, err = parseSpec(state.Config); err != nil {
		return nil, nil, err
	}
	return state, moved, state.checkWithin(home)
}

// yamlObject is part of a document that must keep the fields which lifeboat does not know.
type yamlObject map[string]any

func (o yamlObject) object(key string) yamlObject {
	object, _ := o[key].(map[string]any)
	return object
}

func (o yamlObject) moveStores(home *store.Store) (moved []string) {
	move := func(in yamlObject, field, dir string) {
		was, _ := in[field].(string)
		if was != "" && strings.TrimRight(was, "/") != home.URL(dir) {
			in[field] = home.URL(dir)
			moved = append(moved, fmt.Sprintf("%s from %.200s to %s", field, was, home.URL(dir)))
		}
	}
	move(o, "configBase", "")
	move(o, "configStore", "")
	move(o, "keyStore", "pki")
	move(o, "secretStore", "secrets")
	etcdClusters, _ := o["etcdClusters"].([]any)
	for _, item := range etcdClusters {
		etcd, _ := item.(map[string]any)
		move(yamlObject(etcd).object("backups"), "backupStore", path.Join("backups/etcd", fmt.Sprint(etcd["name"])))
	}
	return moved
}

// checkWithin refuses a spec that leads out of home in a way that moveStores
// does not see, such as a field in other letter case.
func (s *State) checkWithin(home *store.Store) error {
	urls := []string{s.Spec.ConfigBase, s.Spec.KeyStore, s.Spec.SecretStore}
	for _, etcd := range s.Spec.EtcdClusters {
		if etcd.Name == "" || strings.ContainsAny(etcd.Name, "./") {
			return fmt.Errorf("%.100q is not the name of an etcd cluster", etcd.Name)
		}
		urls = append(urls, etcd.Backups.BackupStore)
	}
	for _, url := range urls {
		location, err := store.Parse(url)
		if url != "" && (err != nil || !strings.HasPrefix(location.String()+"/", home.URL("")+"/")) {
			return fmt.Errorf("it names the store %.200q, which is outside %s", url, home.URL(""))
		}
	}
	return nil
}
