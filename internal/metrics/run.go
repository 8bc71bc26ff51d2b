// Package metrics tells a monitoring system how a run went: through a file for
// node_exporter, a Pushgateway, or a heartbeat.
//
// The file and the gateway follow one rule. A run replaces, for its cluster,
// region and command, the metrics that it has a value for, and leaves everything else.
// So a failed run never erases the last success.
package metrics

import (
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
)

// Run is how one command went for one cluster.
type Run struct {
	Cluster, Command string
	// Region is empty in the cluster's own region.
	Region         string
	Started, Ended time.Time
	Success        bool
	// Set is the set that the run took or examined, if it came that far.
	Set    *Set
	Checks []check.Result
	// Archive is the archive that the run wrote or examined, if any.
	Archive *Archive
	// BytesRead is zero unless the run read snapshots.
	BytesRead int64
	// RecoveryPoint and RecoveryTime are zero unless a drill measured them.
	RecoveryPoint, RecoveryTime time.Duration
}

// Set holds the figures of a set.
type Set struct {
	Time  time.Time
	State string
	// Spread is the longest time between two snapshots of one etcd cluster.
	Spread time.Duration
	// LogSpan and ReachableFrom are zero unless a deep read has recorded how far back the set reaches.
	LogSpan       time.Duration
	ReachableFrom time.Time
}

var setStates = []string{"complete", "pending", "partial", "failed"}

// labels returns the labels that all of the run's series have.
func (r Run) labels() map[string]string {
	labels := map[string]string{ClusterLabel: text(r.Cluster), CommandLabel: text(r.Command)}
	if r.Region != "" {
		labels[RegionLabel] = text(r.Region)
	}
	return labels
}

// samples returns the run's figures without its labels, which a gateway wants in the URL.
func (r Run) samples() []sample {
	samples := []sample{
		gauge(LastRunTimestamp, unix(r.Ended)),
		gauge(LastRunSuccess, truth(r.Success)),
		gauge(LastRunDuration, r.Ended.Sub(r.Started).Seconds()),
	}
	if r.Success {
		samples = append(samples, gauge(LastSuccessTimestamp, unix(r.Ended)))
	}
	if r.Set != nil {
		samples = append(samples, r.Set.samples(r.Ended)...)
	}
	if r.Archive != nil {
		samples = append(samples, r.Archive.samples()...)
	}
	if r.BytesRead > 0 {
		samples = append(samples, gauge(ReadBytes, float64(r.BytesRead)))
	}
	if r.RecoveryPoint > 0 {
		samples = append(samples, gauge(DrillRecoveryPoint, r.RecoveryPoint.Seconds()))
	}
	if r.RecoveryTime > 0 {
		samples = append(samples, gauge(DrillRecoveryTime, r.RecoveryTime.Seconds()))
	}
	return append(samples, checkSamples(r.Checks)...)
}

func (s Set) samples(now time.Time) []sample {
	samples := []sample{
		gauge(NewestSetTimestamp, unix(s.Time)),
		gauge(NewestSetAge, max(now.Sub(s.Time), 0).Seconds()),
		gauge(NewestSetSpread, s.Spread.Seconds()),
	}
	if s.LogSpan > 0 {
		samples = append(samples, gauge(NewestSetLogSpan, s.LogSpan.Seconds()))
	}
	if !s.ReachableFrom.IsZero() {
		samples = append(samples, gauge(ReachableFrom, unix(s.ReachableFrom)))
	}
	for _, state := range setStates {
		samples = append(samples, labelled(NewestSetState, state, truth(state == s.State)))
	}
	return samples
}

// checkSamples gives every check that ran a series, since a gateway forgets a
// failure only when the metric is pushed again.
func checkSamples(results []check.Result) []sample {
	failed := map[string]bool{}
	for _, result := range results {
		failed[result.ID] = failed[result.ID] || result.Status == check.Fail && !result.Waived
	}
	var samples []sample
	var count float64
	for id, bad := range failed {
		samples = append(samples, labelled(CheckFailed, id, truth(bad)))
		count += truth(bad)
	}
	return append(samples, gauge(ChecksFailed, count))
}

func unix(t time.Time) float64 { return float64(t.Unix()) }

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
