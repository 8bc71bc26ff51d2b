// Package recovery puts a cluster's spec and keys back into a kops state store from an
// archive, so that kops can build the cluster again and a restore can bring its data.
package recovery

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/failure"
	format "github.com/lifeboat/lifeboat/internal/formats/archive"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/source/vault"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/volumes"
)

// Options are the operator's choices.
type Options struct {
	Identity format.Identity
	// Region is the one that the operator named, if any. The spec must be for it.
	Region string
	// Latest means that the operator did not choose the archive by its name.
	Latest bool
	// ReplaceKeys lets the archive's keys take the place of other ones.
	ReplaceKeys bool
	// KeepKeys leaves such other keys in place.
	KeepKeys bool
}

// Plan is what a recovery will write. Make it with Prepare.
type Plan struct {
	Archive  string    `json:"archive"`
	Uploaded time.Time `json:"uploaded,omitzero"`
	// Source is the archive's header.
	Source format.Header `json:"source"`

	Cluster string `json:"cluster"`
	// State is the URL of the kops state store, and Region that of the spec which will be in it.
	State  string `json:"state"`
	Region string `json:"region"`
	// KeptSpec means that the kops state store has a spec already, which stays.
	KeptSpec bool    `json:"keptSpec"`
	Files    []*File `json:"files"`
	// Markers names the etcd clusters that get etcd-manager's marker.
	Markers  []string `json:"markers"`
	Warnings []string `json:"warnings"`
	Left     Left     `json:"left"`
	// Applied is set by Execute.
	Applied bool `json:"applied"`

	cluster  volumes.Cluster
	home     *store.Store
	state    *kops.State
	controls []kops.Control

	// newIssuer says that kops will publish the service-account keys under another issuer than the archive's.
	// Pods need new tokens then anyway, so the archive's key should be replaced first.
	newIssuer bool
}

// Prepare reads the whole archive and the kops state store, and changes nothing. The cluster
// needs no name and no region. With a refusal to replace keys it also returns the plan.
func Prepare(ctx context.Context, cluster volumes.Cluster, from *vault.Archive, options Options) (*Plan, error) {
	contents, err := from.Read(ctx, options.Identity, nil)
	if err != nil {
		return nil, err
	}
	header := contents.Header
	if cluster.Name != "" && cluster.Name != header.Cluster {
		return nil, failure.Refused("%s is an archive of %s, and not of %s", from.URL, header.Cluster, cluster.Name).
			Next("Check --name and KOPS_CLUSTER_NAME. A cluster comes back only under its own name.")
	}
	if header.Break && options.Latest {
		return nil, failure.Refused("%s, the latest, may hold the disaster: %s", from.URL, format.BreakMeaning).
			Next("Name the newest archive that `lifeboat list --archive URL` does not mark BREAK. Or name this one in full, if you do want it.")
	}
	cluster.Name = header.Cluster
	root, err := store.OpenState(cluster.State, cluster.Name, cluster.AWS)
	if err != nil {
		return nil, err
	}
	p := &Plan{
		Archive: from.URL, Uploaded: from.Uploaded, Source: header, Cluster: cluster.Name, State: root.URL(""),
		cluster: cluster, home: root.Sub(cluster.Name),
	}
	if err := p.chooseSpec(ctx, contents.State, options.Region); err != nil {
		return nil, err
	}
	if err := p.checkStore(); err != nil {
		return nil, err
	}
	if err := p.planFiles(ctx, contents.State, options.KeepKeys); err != nil {
		return nil, err
	}
	if err := p.planMarkers(ctx); err != nil {
		return nil, err
	}
	p.findLeft(ctx)
	if err := p.requireNoMasters(ctx); err != nil {
		return nil, err
	}
	if header.Break {
		p.warn("This archive may hold the disaster: %s. An earlier one may be what you want.", format.BreakMeaning)
	}
	if other := p.Count(Replace); other > 0 && !options.ReplaceKeys {
		return p, failure.Refused("%s has other keys than the archive, in %s", p.home.URL(""), text.Count(other, "file")).
			Next("If kops made them for a new cluster, pass --replace-keys; they are saved first. " +
				"If they are this cluster's own, newer keys, pass --keep-keys. Do not run `kops update cluster` before this command succeeds.")
	}
	return p, nil
}

func (p *Plan) warn(format string, args ...any) {
	p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
}

// chooseSpec takes the spec that is in the kops state store, or else the archive's.
func (p *Plan) chooseSpec(ctx context.Context, files []format.File, named string) error {
	config := files[slices.IndexFunc(files, func(f format.File) bool { return f.Name == format.Config })]
	archived, moved, err := kops.Relocate(config.Body, p.Cluster, p.home, p.cluster.AWS)
	if err != nil {
		return failure.Refused("the cluster spec in %s cannot be used: %w", p.Archive, err).
			Next("Do not trust this archive: whoever can write to its bucket may have put it there. Use an earlier one.")
	}
	p.state, err = kops.Read(ctx, p.State, p.Cluster, p.cluster.AWS)
	switch {
	case errors.Is(err, store.ErrNotFound):
		p.state = archived
		if len(moved) > 0 {
			p.warn("The spec is changed so that all its files are in this kops state store: %s.", strings.Join(moved, "; "))
		}
	case err != nil:
		return err
	default:
		p.KeptSpec = true
		if err := p.compareSpecs(archived); err != nil {
			return err
		}
	}
	return p.settleRegion(named)
}

func (p *Plan) settleRegion(named string) error {
	const elsewhere = "For another region, first write a spec there with `kops create cluster`, without --yes; recover then keeps it."
	configured := p.cluster.AWS.Region
	switch p.Region = p.state.Spec.Region(); {
	case p.Region == "":
		return failure.Refused("the spec of %s names no zone of AWS", p.Cluster).Next(elsewhere)
	case named != "" && named != p.Region:
		return failure.Refused("the spec of %s is for %s, and --region is %s", p.Cluster, p.Region, named).Next(elsewhere)
	case configured != "" && configured != p.Region && !p.KeptSpec:
		p.warn("The archive's spec is for %s, and your AWS configuration is for %s. %s", p.Region, configured, elsewhere)
	}
	p.cluster.AWS.Region = p.Region
	return nil
}

// checkStore holds lifeboat's store to the spec, which may not be in the kops state store yet.
func (p *Plan) checkStore() error {
	own, err := store.ForCluster(p.Cluster, p.State, p.cluster.Store, p.cluster.AWS)
	if err != nil {
		return err
	}
	return own.CheckApart(p.Cluster, p.state.Directories()...)
}

// requireNoMasters refuses while a master runs, since it acts on its keys and markers at any time.
// The exception is a cluster that has its data and has lost its spec: it only gets back files that are missing.
func (p *Plan) requireNoMasters(ctx context.Context) error {
	if !p.KeptSpec && len(p.Left.Volumes) > 0 && p.Count(Replace) == 0 {
		return nil
	}
	instances, err := masters.Of(p.Cluster, p.cluster.AWS).Instances(ctx)
	if err != nil {
		return failure.New("cannot tell whether masters run in %s: %w", p.Region, err).
			Next("If that region is lost, first write a spec for another with `kops create cluster`, without --yes, in another kops state store.")
	}
	var running []string
	for _, instance := range instances {
		if !instance.Stopped() && !instance.Leaving() {
			running = append(running, instance.ID)
		}
	}
	if len(running) == 0 {
		return nil
	}
	return failure.Refused("masters of %s run in %s: %s", p.Cluster, p.Region, strings.Join(running, ", ")).
		Next("To bring back only the data, use `lifeboat restore`. To bring back the spec or keys, first scale the masters' groups to zero.")
}

func (p *Plan) planMarkers(ctx context.Context) error {
	for _, etcd := range p.state.Spec.EtcdClusters {
		control, err := p.state.Control(ctx, etcd.Name)
		if err != nil {
			return err
		}
		if !control.Managed {
			continue
		}
		p.controls = append(p.controls, control)
		if !control.Marker {
			p.Markers = append(p.Markers, etcd.Name)
		}
		if n := len(control.Commands); n > 0 {
			p.warn("etcd-manager has %s queued for %s, which would overwrite the data. They are moved to lifeboat's store.", text.Count(n, "command"), etcd.Name)
		}
	}
	return nil
}
