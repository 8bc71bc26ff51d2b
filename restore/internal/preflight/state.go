package preflight

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/restore/internal/steps"
)

func (s Subject) controlFiles(context.Context) []check.Result {
	problems := steps.ControlProblems(s.controls, s.unread)
	if s.unread == nil && s.Journal.Options.FixControlFiles {
		for i := range problems {
			problems[i].Status, problems[i].Fix = check.Warn, "--fix-control-files mends this while the masters are down."
		}
	}
	if !slices.ContainsFunc(s.controls, func(c kops.Control) bool { return c.Managed }) {
		return check.Or(problems, check.Skip(check.ControlFiles, "protokube runs this cluster's etcd, and has no control files"))
	}
	return check.Or(problems, check.Passed(check.ControlFiles, "each etcd cluster has its marker, and no command is queued"))
}

func (s Subject) identity(ctx context.Context) []check.Result {
	recorded := s.Source.Set.CA
	switch {
	case recorded == "":
		return []check.Result{check.Skip(check.Identity, "the set does not record the cluster's CA")}
	case s.State == nil:
		return []check.Result{unseen(check.Identity, "the cluster's CA", s.StateErr)}
	}
	authority, err := s.State.ClusterCA(ctx)
	if err != nil {
		return []check.Result{unseen(check.Identity, "the cluster's CA", err)}
	}
	if slices.ContainsFunc(authority.Fingerprints(), func(sum string) bool { return strings.HasPrefix(sum, recorded) }) {
		return []check.Result{check.Passed(check.Identity, "the cluster has the CA that it had when the set was taken")}
	}
	return []check.Result{check.Failed(check.Identity, "the cluster's CA is not the set's: the cluster was rebuilt, so the service account tokens in the set will not verify").
		WithFix("Put the old pki/ directory back in the state store if you have it. Or pass --skip-check identity, and afterwards " +
			"delete every Secret of type kubernetes.io/service-account-token and roll all nodes.")}
}

func (s Subject) versions(context.Context) []check.Result {
	if s.unread != nil {
		return []check.Result{unseen(check.Versions, "the control spec", s.unread)}
	}
	var found []check.Result
	for _, control := range s.controls {
		saved := s.savedVersion(control.Etcd)
		switch {
		case control.SpecProblem != "":
			found = append(found, check.Failed(check.Versions, "%s", control.SpecProblem).On(control.Etcd).WithFix("Run `kops update cluster --yes`, which writes it again."))
		case !control.Managed || control.Version == "":
			found = append(found, check.Skip(check.Versions, "etcd cluster %s has no control spec", control.Etcd).On(control.Etcd))
		case saved == "":
			found = append(found, check.Skip(check.Versions, "the set does not record the version of etcd cluster %s", control.Etcd).On(control.Etcd))
		case strings.TrimPrefix(saved, "v") != strings.TrimPrefix(control.Version, "v"):
			found = append(found, check.Failed(check.Versions, "the set holds etcd %s for %s, and the cluster now asks for %s: %s",
				saved, control.Etcd, control.Version, outlook(saved, control.Version, s.KopsVersion)).On(control.Etcd).
				WithFix("Set etcdClusters[].version back to %s with `kops edit cluster`, and run `kops update cluster --yes --allow-kops-downgrade` with %s; "+
					"move both forward again before any rollback. To go on as it is, pass --skip-check versions.",
					saved, cmp.Or(release(s.Source.Set.KopsVersion), "the kops of that time")))
		}
	}
	return check.Or(found, check.Passed(check.Versions, "the cluster asks for the etcd version that the set holds"))
}

// savedVersion prefers what a member's own state file says.
func (s Subject) savedVersion(etcd string) (version string) {
	for _, snap := range s.Source.Set.Snapshots {
		if snap.Etcd != etcd || !s.Source.Usable(snap) {
			continue
		}
		if read := s.Source.Reading(snap.Member).EtcdVersion; read != "" {
			return read
		}
		version = cmp.Or(version, snap.EtcdVersion)
	}
	return version
}

func release(kopsVersion string) string {
	if kopsVersion == "" {
		return ""
	}
	return "kops " + kopsVersion
}

// dropped holds the kops releases that stopped shipping every etcd before some version.
var dropped = []struct{ kops, oldestEtcd kops.Version }{
	{kops.Version{1, 20}, kops.Version{3}},
	{kops.Version{1, 28}, kops.Version{3, 4}},
	{kops.Version{1, 36}, kops.Version{3, 5}},
}

// outlook says what masters would do with data of one etcd version when told to
// run another. They always start it at the exact version that it was saved by.
func outlook(saved, wanted, kopsVersion string) string {
	from, _ := kops.ParseVersion(saved)
	to, _ := kops.ParseVersion(wanted)
	if running, known := kops.ParseVersion(kopsVersion); known {
		for _, drop := range dropped {
			if !running.Before(drop.kops) && from.Before(drop.oldestEtcd) {
				return fmt.Sprintf("kops %s does not ship etcd %s, so etcd would fail to start", kopsVersion, saved)
			}
		}
	}
	then := "rebuild the cluster from a backup, taking the API down again"
	if step := to[1] - from[1]; from[0] == to[0] && (step == 0 || step == 1) {
		then = "repeat the upgrade, one member at a time"
	}
	return fmt.Sprintf("the masters would start %s and %s, or fail to start if this kops does not ship that version", saved, then)
}
