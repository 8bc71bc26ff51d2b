// Package specs handles what the operator told kops about a cluster: its spec and its
// instance groups, as a set, an archive or the kops state store has them.
package specs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/archive"
	"github.com/lifeboat/lifeboat/internal/formats/manifest"
	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/snapshot"
)

// Spec is a cluster spec with its instance groups, each as the text of its file.
type Spec struct {
	// Source is a set's id, an archive's URL, or the URL of the cluster in the kops state store.
	Source  string `json:"source"`
	Cluster string `json:"cluster"`
	// KopsVersion is the release that had last updated the cluster.
	KopsVersion string `json:"kopsVersion,omitempty"`
	// State is known only for a set.
	State       manifest.SpecState `json:"specState,omitempty"`
	ClusterSpec string             `json:"clusterSpec"`
	// InstanceGroups is empty if the source did not record them.
	InstanceGroups map[string]string `json:"instanceGroups,omitempty"`
}

// Current returns the spec in the kops state store.
func Current(ctx context.Context, cluster *open.View) (*Spec, error) {
	state, err := cluster.Spec(ctx)
	if err != nil {
		return nil, err
	}
	groups, err := state.InstanceGroups(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot read the instance groups: %w", err)
	}
	spec := &Spec{
		Source: state.URL(), Cluster: cluster.Name, KopsVersion: state.Version(ctx),
		ClusterSpec: string(state.Config), InstanceGroups: map[string]string{},
	}
	for _, group := range groups {
		spec.InstanceGroups[group.Name] = string(group.Text)
	}
	return spec, nil
}

// OfSet returns the spec that a set's manifest holds.
func OfSet(ctx context.Context, cluster *open.View, set *snapshot.Set) (*Spec, error) {
	const next = "Name another set from `lifeboat list`, or an archive. A bucket with versioning also has the earlier files of the kops state store."
	own, err := cluster.OwnStore()
	if err != nil {
		return nil, err
	}
	m, err := manifest.Load(ctx, own, set.ID)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return nil, failure.Refused("set %s has no manifest in %s, and so no spec", set.ID, own.URL("")).Next(next)
	case err != nil:
		return nil, err
	case m.ClusterSpec == "":
		return nil, failure.Refused("set %s has no spec: the kops state store was not read when it was taken", set.ID).Next(next)
	}
	return OfManifest(set, m), nil
}

// OfManifest is OfSet for a manifest that has been read.
func OfManifest(set *snapshot.Set, m *manifest.Manifest) *Spec {
	return &Spec{
		Source: set.ID, Cluster: set.Cluster, KopsVersion: set.KopsVersion, State: m.SpecState,
		ClusterSpec: m.ClusterSpec, InstanceGroups: m.InstanceGroups,
	}
}

// OfArchive returns the spec in the archive at url.
func OfArchive(url string, contents *archive.Contents) *Spec {
	spec := &Spec{Source: url, Cluster: contents.Header.Cluster, KopsVersion: contents.Header.KopsVersion, InstanceGroups: map[string]string{}}
	for _, file := range contents.State {
		if file.Name == archive.Config {
			spec.ClusterSpec = string(file.Body)
		} else if path.Dir(file.Name) == archive.InstanceGroups {
			spec.InstanceGroups[path.Base(file.Name)] = string(file.Body)
		}
	}
	return spec
}

// heading begins what YAML returns.
const heading = "# Written by lifeboat, for kops replace -f.\n"

// IsFile reports whether a file that starts with head was written from YAML.
func IsFile(head []byte) bool { return bytes.HasPrefix(head, []byte(heading)) }

// YAML returns the spec and then each instance group, as `kops replace -f` takes them.
func (s *Spec) YAML() ([]byte, error) {
	documents := []string{s.ClusterSpec}
	for _, name := range slices.Sorted(maps.Keys(s.InstanceGroups)) {
		group, err := s.parse(groupKind, name, s.InstanceGroups[name])
		if err != nil {
			return nil, err
		}
		text, err := yaml.Marshal(group.Object)
		if err != nil {
			return nil, err
		}
		documents = append(documents, string(text))
	}
	for i, document := range documents {
		documents[i] = strings.TrimSuffix(strings.TrimPrefix(document, "---\n"), "\n") + "\n"
	}
	return []byte(heading + strings.Join(documents, "---\n")), nil
}

const (
	clusterKind = "Cluster"
	groupKind   = "InstanceGroup"
	// clusterLabel tells `kops replace` whose group it is. The state store may leave it out.
	clusterLabel = "kops.k8s.io/cluster"
)

// parse returns one of the spec's files as `kops get` gives it.
func (s *Spec) parse(kind, name, text string) (*object.Object, error) {
	parsed := &object.Object{}
	if yaml.Unmarshal([]byte(text), &parsed.Object) != nil || parsed.Object == nil { // The parser's message could quote a secret.
		return nil, failure.Refused("the %s %q in %s is not a YAML object", kind, name, s.Source).
			Next("Fix that file if it is in the kops state store, or name another set.")
	}
	if kind == groupKind {
		labels := map[string]string{}
		maps.Copy(labels, parsed.GetLabels())
		labels[clusterLabel] = s.Cluster
		parsed.SetLabels(labels)
	}
	return parsed, nil
}
