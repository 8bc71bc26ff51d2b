package vault

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/source/catalogue"
	"github.com/lifeboat/lifeboat/snapshot"
)

// whyBreak says how a set fails to follow from the sets before it, or from the last
// archive that is no break, or is "". The archive must carry the mark itself, since
// the sets may be gone when it is needed.
func whyBreak(ctx context.Context, cluster *open.View, set *snapshot.Set, to Destination) (string, error) {
	standing, err := snapshot.StandingOf(ctx, cluster, set)
	if err != nil || standing.Break != "" {
		return standing.Break, err
	}
	listing, err := scan(ctx, to.URL, cluster.Name, func() (aws.Config, error) { return cluster.AWS, nil })
	if err != nil {
		return "", err
	}
	good, err := listing.newest(ctx, listing.Archives, func(a *Archive) bool { return !a.Break && a.Time.Before(set.Time) })
	if cloud.Denied(err) { // A place that only takes files is still better than none.
		progress.Of(cluster, "archive").Warn("the archive is not compared with the one before it: %s", cloud.Brief(err))
		return "", nil
	}
	if err != nil || good == nil || standing.Chosen.After(good.Time) {
		return "", err
	}
	if objects, known := objectsIn(set); known && catalogue.IsCollapse(good.Objects, objects) {
		return fmt.Sprintf("since archive %s, the number of objects fell from %d to %d", good.Name(), good.Objects, objects), nil
	}
	state, err := cluster.Spec(ctx)
	if err != nil {
		return "", err
	}
	lost, err := state.Forgotten(ctx, good.CA, good.SigningKey)
	if err != nil || lost == "" {
		return "", err
	}
	return fmt.Sprintf("the kops state store does not have the %s of archive %s, so this is another cluster or its keys were replaced", lost, good.Name()), nil
}

// objectsIn returns the number of objects in the most advanced valid member of etcd main.
func objectsIn(set *snapshot.Set) (objects int, known bool) {
	var revision int64
	for _, s := range set.Snapshots {
		if s.Etcd == kops.MainEtcd && s.Verdict == snapshot.Sound && s.Revision >= revision {
			objects, revision = s.Objects, s.Revision
		}
	}
	return objects, revision > 0
}

// readGivenUp goes by the journals. Where they cannot be read, as after the loss of an account, nothing is given up.
func readGivenUp(ctx context.Context, cluster *open.View) catalogue.Spans {
	if cluster == nil || cluster.Name == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, pointerTimeout)
	defer cancel()
	journals, _ := cluster.Journals(ctx)
	return catalogue.GivenUp(journals)
}
