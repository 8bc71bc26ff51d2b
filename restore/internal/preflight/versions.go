package preflight

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/kops"
)

func (s Subject) versions(context.Context) []check.Result {
	if s.unread != nil {
		return []check.Result{notChecked(check.Versions, "the control spec", s.unread)}
	}
	if s.Rebuild != nil {
		return check.Or(s.otherKubernetes(), check.Passed(check.Versions, "the data is written for the etcd version that the cluster asks for"))
	}
	var found []check.Result
	for _, control := range s.controls {
		saved := s.savedVersion(control.Etcd)
		switch {
		case control.SpecProblem != "":
			found = append(found, check.Failed(check.Versions, "%s", control.SpecProblem).On(control.Etcd).
				WithFix("Run %s, which writes it again.", kops.Update()))
		case !control.Managed || control.Version == "":
			found = append(found, check.Skip(check.Versions, "etcd cluster %s has no control spec", control.Etcd).On(control.Etcd))
		case saved == "":
			found = append(found, check.Skip(check.Versions, "the set does not record the version of etcd cluster %s", control.Etcd).On(control.Etcd))
		case !sameVersion(saved, control.Version):
			found = append(found, s.otherEtcd(control.Etcd, saved, control.Version).On(control.Etcd))
		}
	}
	found = append(found, s.otherKubernetes()...)
	return check.Or(found, check.Passed(check.Versions, "the cluster asks for the etcd version that the set holds"))
}

func sameVersion(a, b string) bool { return strings.TrimPrefix(a, "v") == strings.TrimPrefix(b, "v") }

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

// otherEtcd says what masters would do with data of one etcd version when told to
// run another. They always start it at the exact version that saved it.
func (s Subject) otherEtcd(etcd, saved, wanted string) check.Result {
	differs := fmt.Sprintf("the set holds etcd %s for %s, and the cluster now asks for %s", saved, etcd, wanted)
	from, _ := kops.ParseVersion(saved)
	to, _ := kops.ParseVersion(wanted)
	if reason := s.notShipped(etcd, from, to); reason != "" {
		return check.Failed(check.Versions, "%s: %s, so etcd would fail to start", differs, reason).
			WithFix("%s Do not lower the version in the spec while masters run: "+
				"etcd-manager would rewrite the data that a rollback returns to.", s.insteadOfVersion(from, to))
	}
	if step := to[1] - from[1]; from[0] != to[0] || step < 0 || step > 1 {
		return check.Failed(check.Versions, "%s: the masters would start %s and then rebuild the cluster from a backup, taking the API down again", differs, saved).
			WithFix("%s Or pass --skip-check versions:%s to accept the second outage.", s.insteadOfVersion(from, to), etcd)
	}
	return check.Warned(check.Versions, "%s: the masters will start %s and move to %s by themselves, one member at a time", differs, saved, wanted)
}

// insteadOfVersion says how to get the set's data onto masters that run another etcd.
func (s Subject) insteadOfVersion(saved, wanted kops.Version) string {
	switch {
	case wanted.Before(kops.Version{saved[0], saved[1]}):
		return "Raise etcdClusters[].version to the set's with `kops edit cluster`, and run " + kops.Update() + "."
	case wanted.Before(kops.Version{3, 5}):
		return "Restore a newer set: `lifeboat list`."
	}
	return "Run `lifeboat restore " + s.Source.Set.ID + " --rebuild`, which writes the data for the cluster's own etcd."
}

// dropped holds the kops releases that stopped shipping the etcd versions from one up to another.
var dropped = []struct{ kops, from, before kops.Version }{
	{kops.Version{1, 20}, kops.Version{}, kops.Version{3}},
	{kops.Version{1, 27}, kops.Version{}, kops.Version{3, 2, 24}},
	{kops.Version{1, 27}, kops.Version{3, 3, 13}, kops.Version{3, 3, 14}},
	{kops.Version{1, 28}, kops.Version{}, kops.Version{3, 4}},
	{kops.Version{1, 36}, kops.Version{}, kops.Version{3, 5}},
}

// notShipped says why new masters would lack the etcd that saved the set, or returns "".
// A kops has every version that an older one had, but for those that were dropped.
func (s Subject) notShipped(etcd string, saved, wanted kops.Version) string {
	if image := s.Kops.Spec.Etcd(etcd).Image; image != "" {
		return "the spec's image " + image + " has no other version"
	}
	running, known := kops.ParseVersion(s.KopsVersion)
	if !known {
		return ""
	}
	for _, drop := range dropped {
		if !running.Before(drop.kops) && !saved.Before(drop.from) && saved.Before(drop.before) {
			return "kops " + s.KopsVersion + " does not ship the set's version"
		}
	}
	if then, _ := kops.ParseVersion(s.Source.Set.KopsVersion); running.Before(then) && wanted.Before(saved) {
		return "kops " + s.KopsVersion + " is older than the set's kops and may not ship the set's version"
	}
	return ""
}

func (s Subject) otherKubernetes() []check.Result {
	saved, wanted := s.recorded().Kubernetes, s.Kops.Spec.KubernetesVersion
	from, savedKnown := kops.ParseVersion(saved)
	to, wantedKnown := kops.ParseVersion(wanted)
	step := to[1] - from[1]
	if !savedKnown || !wantedKnown || step == 0 {
		return nil
	}
	effect := "the data has the older add-ons until kops applies its own again"
	if step < 0 {
		effect = "an older API server drops the fields that it does not know, and may not read some objects"
	} else if step > 1 {
		effect = "Kubernetes moves one minor version at a time, and may not read objects that are stored in an API version that it has removed"
	}
	return []check.Result{check.Warned(check.Versions, "the set is of Kubernetes %s, and the masters will run %s: %s", saved, wanted, effect).On("kubernetes")}
}
