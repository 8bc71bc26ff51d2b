package kops

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/store"
)

// The files by which etcd-manager decides what to do with the volumes it finds,
// relative to an etcd cluster's backup store.
const (
	// MarkerFile says that the etcd cluster exists. Without it etcd-manager
	// discards the data on the volumes and starts empty.
	MarkerFile = "control/etcd-cluster-created"
	specFile   = "control/etcd-cluster-spec"
	// A commandFile restores one of etcd-manager's own backups over the volumes.
	commandFile = "_command.json"
)

// Control is the state of one etcd cluster's control files.
type Control struct {
	Etcd string
	// Store is the etcd cluster's backup store.
	Store *store.Store
	// Managed is false under protokube, which has no control files.
	Managed bool
	// Marker reports whether MarkerFile is there and not empty.
	Marker bool
	// Commands holds the keys of queued commands, oldest first.
	Commands []string
	// Version is the etcd version that etcd-manager is told to run, or "".
	Version string
	// SpecProblem says why the control spec could not be understood.
	SpecProblem string
}

// Backups returns the backup store of an etcd cluster.
func (s *State) Backups(etcd string) (*store.Store, error) {
	return s.elsewhere(s.Spec.Etcd(etcd).Backups.BackupStore, path.Join("backups/etcd", etcd))
}

// Control reads an etcd cluster's control files.
func (s *State) Control(ctx context.Context, etcd string) (Control, error) {
	backups, err := s.Backups(etcd)
	if err != nil {
		return Control{}, err
	}
	entries, err := backups.List(ctx, "control")
	if err != nil {
		return Control{}, err
	}
	control := Control{Etcd: etcd, Store: backups, Managed: s.managed(etcd, len(entries) > 0)}
	for _, entry := range entries {
		switch {
		case entry.Key == MarkerFile:
			control.Marker = entry.Size > 0
		case path.Base(entry.Key) == commandFile:
			control.Commands = append(control.Commands, entry.Key)
		case entry.Key == specFile:
			data, _, err := backups.Get(ctx, specFile)
			if err != nil {
				return Control{}, err
			}
			if control.Version, err = parseControlSpec(data); err != nil {
				control.SpecProblem = fmt.Sprintf("%s is not a control spec: %v", backups.URL(specFile), err)
			}
		}
	}
	return control, nil
}

// managed reports whether etcd-manager runs an etcd cluster. It has been the
// default since kops 1.12, so silence means protokube only on older clusters.
func (s *State) managed(etcd string, hasControlFiles bool) bool {
	if provider := s.Spec.Etcd(etcd).Provider; provider != "" {
		return !strings.EqualFold(provider, "Legacy")
	}
	kubernetes, ok := ParseVersion(s.Spec.KubernetesVersion)
	return hasControlFiles || !ok || !kubernetes.Before(Version{1, 12, 0})
}

func parseControlSpec(data []byte) (string, error) {
	var spec struct {
		Version    string `json:"etcdVersion"`
		OldVersion string `json:"etcd_version"`
	}
	if err := json.Unmarshal(data, &spec); err != nil {
		return "", err
	}
	version := strings.TrimSpace(cmp.Or(spec.Version, spec.OldVersion))
	if version == "" {
		return "", errors.New("it names no etcdVersion")
	}
	return version, nil
}

// Repair writes a missing marker and moves queued commands into aside, out of
// etcd-manager's sight. It is safe to repeat. The masters must be down.
func (c Control) Repair(ctx context.Context, aside *store.Store) error {
	if !c.Marker {
		if err := c.Store.Put(ctx, MarkerFile, fmt.Appendf(nil, `{"timestamp":%d}`, time.Now().UnixNano())); err != nil {
			return err
		}
	}
	for _, key := range c.Commands {
		command, _, err := c.Store.Get(ctx, key)
		if err != nil {
			return err
		}
		// The new name keeps it inert even if aside lies within a backup store.
		if err := aside.Put(ctx, path.Join(c.Etcd, key+".aside"), command); err != nil {
			return err
		}
		if err := c.Store.Delete(ctx, key); err != nil {
			return err
		}
	}
	return nil
}
