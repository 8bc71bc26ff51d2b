package recovery

import (
	"context"
	"errors"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// Left is the data in the region that may be newer than the archive's.
type Left struct {
	// Volumes are the ids of the live volumes of etcd cluster main that hold data.
	Volumes []string `json:"volumes"`
	// Set is the latest set, if it is newer than the archive.
	Set string `json:"set,omitempty"`
	// Unknown means that the volumes or the sets could not be listed.
	Unknown bool `json:"unknown,omitempty"`
}

// Nothing reports whether the archive is known to be the newest copy of the data.
func (l Left) Nothing() bool { return len(l.Volumes) == 0 && l.Set == "" && !l.Unknown }

// findLeft fills in p.Left. What it cannot list is a warning: the spec and keys are needed anyway.
func (p *Plan) findLeft(ctx context.Context) {
	quiet := p.cluster
	quiet.Progress = nil // The spec and the journals are expected to be missing.
	latest, err := snapshot.Select(ctx, quiet, snapshot.Latest, time.Time{})
	switch {
	case errors.Is(err, failure.ErrRefused): // There is no set to restore.
	case err != nil:
		p.notListed("sets", err)
	case latest.Set.ID != p.Source.Set && latest.Set.Time.After(p.Source.Time):
		p.noteNewer(latest)
	}
	inventory, err := volumes.List(ctx, quiet)
	if err != nil {
		p.notListed("volumes", err)
		return
	}
	for _, v := range inventory.Volumes {
		// A volume that was made from no snapshot after the archive is a blank one that kops made.
		if v.Status == volumes.Live && v.Etcd == kops.MainEtcd && (v.SnapshotID != "" || v.Created.Before(p.Source.Time)) {
			p.Left.Volumes = append(p.Left.Volumes, v.ID)
		}
	}
}

func (p *Plan) noteNewer(latest *snapshot.Selection) {
	p.Left.Set = latest.Set.ID
	advice := "If you need a restore, it loses less than the archive: `lifeboat restore " + latest.Set.ID + " --rebuild` shows the plan."
	if latest.Break != "" {
		advice = "It may hold the disaster. The last set before that is " + latest.BeforeBreak + "."
	}
	p.warn("Set %s is newer than the archive by %s. %s", latest.Set.ID, text.Duration(latest.Set.Time.Sub(p.Source.Time)), advice)
}

func (p *Plan) notListed(what string, err error) {
	p.Left.Unknown = true
	p.warn("The cluster's %s may hold newer data than the archive, and could not be listed: %s. Run `lifeboat doctor` before you restore.", what, cloud.Brief(err))
}
