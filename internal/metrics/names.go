package metrics

import "github.com/lifeboat/lifeboat/internal/lists"

// The names of the metrics. Dashboards and alerts depend on them, so they are
// kept for good. All are gauges.
const (
	LastRunTimestamp     = "lifeboat_last_run_timestamp_seconds"
	LastRunSuccess       = "lifeboat_last_run_success"
	LastRunDuration      = "lifeboat_last_run_duration_seconds"
	LastSuccessTimestamp = "lifeboat_last_success_timestamp_seconds"
	NewestSetTimestamp   = "lifeboat_newest_set_timestamp_seconds"
	NewestSetAge         = "lifeboat_newest_set_age_seconds"
	NewestSetState       = "lifeboat_newest_set_state"
	NewestSetSpread      = "lifeboat_newest_set_spread_seconds"
	NewestSetLogSpan     = "lifeboat_newest_set_log_span_seconds"
	ReachableFrom        = "lifeboat_reachable_from_timestamp_seconds"
	ReadBytes            = "lifeboat_last_read_bytes"
	ChecksFailed         = "lifeboat_checks_failed"
	CheckFailed          = "lifeboat_check_failed"
	DrillRecoveryPoint   = "lifeboat_drill_recovery_point_seconds"
	DrillRecoveryTime    = "lifeboat_drill_recovery_time_seconds"

	NewestArchiveTimestamp   = "lifeboat_newest_archive_timestamp_seconds"
	NewestArchiveBytes       = "lifeboat_newest_archive_bytes"
	NewestArchiveLockedUntil = "lifeboat_newest_archive_locked_until_timestamp_seconds"
)

// The labels that every series has.
const (
	ClusterLabel = "cluster"
	CommandLabel = "command"
)

// RegionLabel is on the series of a run in a region other than the cluster's own.
const RegionLabel = "region"

// Metric describes one metric.
type Metric struct {
	Name string
	// Label is the label that it has besides cluster and command, if any.
	Label string
	Help  string
}

// Table lists every metric that lifeboat writes.
var Table = []Metric{
	{LastRunTimestamp, "", "When the last run ended, as a Unix time."},
	{LastRunSuccess, "", "1 if the last run succeeded, else 0."},
	{LastRunDuration, "", "How long the last run took."},
	{LastSuccessTimestamp, "", "When the last successful run ended, as a Unix time."},
	{NewestSetTimestamp, "", "The data time of the set that a run last took or examined, as a Unix time."},
	{NewestSetAge, "", "How old that set was when that run ended."},
	{NewestSetState, "state", "1 for the state that the set was in, 0 for the other states."},
	{NewestSetSpread, "", "The longest time between two of the set's snapshots of one etcd cluster."},
	{NewestSetLogSpan, "", "How much time the log covered in the last set that was read. Sets that are further apart leave gaps."},
	{ReachableFrom, "", "The start of the span that --at reaches and that ends with that set, as a Unix time."},
	{ReadBytes, "", "How many bytes the last run that read snapshots fetched from them."},
	{ChecksFailed, "", "How many checks failed in the last run."},
	{CheckFailed, "check", "1 if the check failed in the last run that had checks, else 0."},
	{DrillRecoveryPoint, "", "The recovery point that a drill last measured."},
	{DrillRecoveryTime, "", "The recovery time that a live drill last measured."},
	{NewestArchiveTimestamp, "", "The data time of the archive that a run last wrote or examined, as a Unix time."},
	{NewestArchiveBytes, "", "The size of that archive."},
	{NewestArchiveLockedUntil, "", "When that archive's lock ends, as a Unix time, or 0 if it is not known to be locked."},
}

func describe(name string) (Metric, bool) {
	return lists.Find(Table, func(metric Metric) bool { return metric.Name == name })
}
