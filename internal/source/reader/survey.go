package reader

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/lifeboat/lifeboat/internal/disks"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/source/catalogue"
	"github.com/lifeboat/lifeboat/internal/source/vault"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// Survey gathers the facts of a cluster's catalogue. What is dear to read is read on request.
type Survey struct {
	catalogue.Facts
	cluster *open.View
}

// NewSurvey begins with the sets and whatever found has read. Beside an error it returns a survey with no sets.
func NewSurvey(ctx context.Context, found *open.State) (*Survey, error) {
	s := &Survey{cluster: found.Cluster, Facts: catalogue.Facts{
		Inventory: found.Inventory, Journals: found.Journals, NoRebuild: !found.CanRebuild(),
		Backups: map[string][]kops.Backup{}, Created: map[string]time.Time{},
	}}
	var all []volumes.Volume
	if found.Inventory != nil {
		all = found.Inventory.Volumes
	}
	var err error
	s.Sets, err = snapshot.ForCatalogue(ctx, found.Cluster, all)
	return s, err
}

// Copies returns the catalogue.
func (s *Survey) Copies() []catalogue.Copy { return catalogue.List(s.Facts) }

// ReadBackups adds etcd-manager's backups of an etcd cluster.
func (s *Survey) ReadBackups(ctx context.Context, etcd string) (err error) {
	s.Backups[etcd], err = s.cluster.Backups(ctx, etcd)
	return err
}

// ReadRuns adds all that the kops state store shows of when an etcd cluster ran: its backups, and its marker.
func (s *Survey) ReadRuns(ctx context.Context, etcd string) error {
	if err := s.ReadBackups(ctx, etcd); err != nil {
		return err
	}
	created, err := open.Remember(ctx, s.cluster, open.Key("marker of "+etcd), func() (time.Time, error) {
		state, _ := s.cluster.Spec(ctx) // The backups were found through it.
		return state.Created(ctx, etcd)
	})
	if s.Created[etcd] = created; err == nil && created.IsZero() && len(s.Backups[etcd]) == 0 {
		return fmt.Errorf("the marker of etcd cluster %s does not say when it was created", etcd)
	}
	return err
}

// ReadBin adds the Recycle Bin. Beside an error it adds the volumes that have come out of it.
func (s *Survey) ReadBin(ctx context.Context) error {
	held, unlisted := open.Remember(ctx, s.cluster, "recycle bin", func() (map[string]catalogue.Stay, error) {
		return disks.In(s.cluster.AWS, s.cluster.Name).Bin(ctx)
	})
	bin := &catalogue.Bin{Held: held}
	var err error
	if s.Inventory != nil {
		bin.Outside = s.Inventory.Volumes
	} else if len(held) > 0 {
		if bin.Outside, err = s.cluster.Volumes(ctx); err != nil {
			return err
		}
	}
	s.Bin = bin
	return unlisted
}

// ReadArchive adds the latest archive at url or, with no url, the one that lifeboat's store has a note of.
func (s *Survey) ReadArchive(ctx context.Context, url string) error {
	if url == "" {
		pointer, err := vault.Known(ctx, s.cluster)
		if pointer != nil {
			s.Archives = []catalogue.Archive{{URL: pointer.URL + "/latest", Time: pointer.Time, Break: pointer.Break}}
		}
		return err
	}
	query := vault.Query{Name: strings.TrimSuffix(url, "/") + "/latest", Cluster: s.cluster.Name, Home: s.cluster}
	latest, err := vault.Find(ctx, query, s.connect, progress.To(nil, ""))
	switch {
	case err != nil:
		return err
	case latest.Break: // By this name, recover and restore refuse it.
		s.Archives = []catalogue.Archive{{URL: query.Name, Time: latest.Time, Break: true}}
	default:
		s.Archives = []catalogue.Archive{{URL: latest.URL, Time: latest.Time}}
	}
	return nil
}

// ReadEarlierArchives adds the archives at url that are no break. That reads every index.
func (s *Survey) ReadEarlierArchives(ctx context.Context, url string) error {
	listing, err := vault.List(ctx, url, s.cluster.Name, s.connect)
	if err != nil {
		return err
	}
	for _, a := range listing.Archives {
		if a.Problem == "" && !a.Break {
			s.Archives = append(s.Archives, catalogue.Archive{URL: a.URL, Time: a.Time})
		}
	}
	return nil
}

func (s *Survey) connect() (aws.Config, error) { return s.cluster.AWS, nil }
