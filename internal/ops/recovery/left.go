package recovery

import (
	"context"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/source/catalogue"
	"github.com/lifeboat/lifeboat/internal/source/reader"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/volumes"
)

// Left is the data in the region that may be newer than the archive's.
type Left struct {
	// Volumes are the ids of the live volumes of etcd cluster main that hold data, if they are enough for a quorum.
	Volumes []string `json:"volumes"`
	// Set is the latest set, if it is newer than the archive.
	Set string `json:"set,omitempty"`
	// Unknown means that the volumes or the sets could not be listed.
	Unknown bool `json:"unknown,omitempty"`

	// newer is the copy that loses least, if that is not the archive.
	newer catalogue.Copy
}

// Nothing reports whether the archive is known to be the newest copy of the data.
func (l Left) Nothing() bool {
	return len(l.Volumes) == 0 && l.Set == "" && !l.Unknown && l.newer.Source.IsZero()
}

// findLeft fills in p.Left. What it cannot list is a warning: the spec and keys are needed anyway.
func (p *Plan) findLeft(ctx context.Context) {
	// The spec and the journals are expected to be missing.
	found := open.ViewOf(p.cluster).Quiet().Read(ctx, open.Volumes|open.Journals)
	survey, err := reader.NewSurvey(ctx, found)
	if err != nil {
		p.notListed("sets", err)
	}
	archive := catalogue.Copy{Source: source.Source{Kind: source.Archive, Name: p.Archive}, Time: p.Source.Time}
	survey.Archives = []catalogue.Archive{{URL: p.Archive, Time: archive.Time}}
	if p.KeptSpec {
		_ = survey.ReadRuns(ctx, kops.MainEtcd) // The old cluster's backups may be there, or not.
	}
	_ = survey.ReadBin(ctx) // A role that may not list it could not restore from it either.
	copies := survey.Copies()
	if best, _ := catalogue.Best(copies); best.Source.Name != p.Source.Set && best.Time.Sub(archive.Time) > time.Second {
		p.noteNewer(best, archive)
	} else if latest, _ := catalogue.Latest(copies, time.Time{}); latest.Broken && latest.Time.After(archive.Time) {
		p.Left.Set = latest.Set.ID
		p.warn("Set %s is newer than the archive by %s. It may hold the disaster. The last set before that is %s.",
			latest.Set.ID, text.Duration(latest.Time.Sub(archive.Time)), latest.Set.BeforeBreak)
	}
	switch {
	case found.InventoryErr != nil:
		p.notListed("volumes", found.InventoryErr)
	case !survey.VolumesLost():
		p.Left.Volumes = lists.Map(survey.WithData(), func(v volumes.Volume) string { return v.ID })
	}
}

func (p *Plan) noteNewer(best, archive catalogue.Copy) {
	best.Use = catalogue.ByRebuild // The new cluster's members may have other names.
	p.Left.newer = best
	if best.Set == nil {
		p.warn("%s", best.Offer(archive, false))
		return
	}
	p.Left.Set = best.Set.ID
	p.warn("Set %s is newer than the archive by %s. If you need a restore, it loses less than the archive: %s shows the plan.",
		best.Set.ID, text.Duration(best.Time.Sub(archive.Time)), best.Command(false))
}

func (p *Plan) notListed(what string, err error) {
	p.Left.Unknown = true
	p.warn("The cluster's %s may hold newer data than the archive, and could not be listed: %s. Run `lifeboat doctor` before you restore.", what, cloud.Brief(err))
}
