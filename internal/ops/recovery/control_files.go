package recovery

import (
	"context"
	"errors"
	"fmt"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/volumes"
)

// The actions of a ControlChange, in the order in which they are made.
const (
	WriteMarker = "write-marker"
	MoveCommand = "move-command"
	WriteSpec   = "write-spec"
)

// ControlChange is what is done about one file.
type ControlChange struct {
	Etcd   string `json:"etcd"`
	Action string `json:"action"`
	URL    string `json:"url"`
	Reason string `json:"reason"`
}

// ControlRepair is a repair of etcd-manager's control files under a running cluster, ready to be shown and executed.
type ControlRepair struct {
	Cluster string          `json:"cluster"`
	Changes []ControlChange `json:"changes"`
	// Aside is where queued commands are moved to.
	Aside string `json:"aside"`

	spec     kops.Spec
	controls []kops.Control
	aside    *store.Store
}

// PrepareControlRepair reads the control files of every etcd cluster, and changes nothing.
func PrepareControlRepair(ctx context.Context, cluster volumes.Cluster) (*ControlRepair, error) {
	state, err := kops.Read(ctx, cluster.State, cluster.Name, cluster.AWS)
	if err != nil {
		return nil, err
	}
	own, err := store.ForCluster(cluster.Name, cluster.State, cluster.Store, cluster.AWS)
	if err != nil {
		return nil, err
	}
	aside := own.Sub("commands/" + journal.NewID(journal.Repair))
	p := &ControlRepair{Cluster: cluster.Name, Aside: aside.URL(""), spec: state.Spec, aside: aside}
	for _, etcd := range state.Spec.EtcdClusters {
		control, err := state.Control(ctx, etcd.Name)
		if err != nil {
			return nil, err
		}
		if control.Managed {
			p.controls = append(p.controls, control)
			p.Changes = append(p.Changes, changesTo(control, etcd)...)
		}
	}
	return p, nil
}

func changesTo(c kops.Control, etcd kops.EtcdCluster) (changes []ControlChange) {
	if !c.Marker {
		changes = append(changes, ControlChange{c.Etcd, WriteMarker, c.Store.URL(kops.MarkerFile), "without it, etcd-manager deletes the data and starts empty"})
	}
	for _, command := range c.Commands {
		changes = append(changes, ControlChange{c.Etcd, MoveCommand, c.Store.URL(command), "it would replace the data with a backup when a master restarts"})
	}
	if c.Version == "" {
		reason := fmt.Sprintf("it is missing or cannot be read; it will name %d members and etcd %s", len(etcd.Members), etcd.Version)
		changes = append(changes, ControlChange{c.Etcd, WriteSpec, c.SpecURL(), reason})
	}
	return changes
}

// Execute makes the changes: every marker before any spec. It is safe to repeat.
func (p *ControlRepair) Execute(ctx context.Context) error {
	const again = "Do not run `kops update cluster` or `terraform apply` yet. Fix the cause, then run `lifeboat repair control-files --yes` again."
	for _, c := range p.controls {
		if err := c.Repair(ctx, p.aside); err != nil {
			return failure.New("the control files of etcd cluster %s are not repaired: %w", c.Etcd, err).Next(again)
		}
	}
	for _, c := range p.controls {
		if c.Version != "" {
			continue
		}
		err := c.WriteSpec(ctx, p.spec.Etcd(c.Etcd))
		if errors.Is(err, kops.ErrNoVersion) {
			return failure.New("every marker is in place, but %s was not written: %w", c.SpecURL(), err).
				Next("It is now safe to run %s, which writes it.", kops.Update())
		}
		if err != nil {
			return failure.New("every marker is in place, but %s was not written: %w", c.SpecURL(), err).Next(again)
		}
	}
	return nil
}
