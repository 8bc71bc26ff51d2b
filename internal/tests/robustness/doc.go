// Package robustness holds the tests that try to make a restore do harm.
//
// Each test injects faults into runs of the public packages against a sandbox,
// records every call with the true state of the account after it, and then
// validates the record and the cluster. The validators import none of
// lifeboat's logic: they read tags, journals and the lock as a stranger would.
// Each broken guarantee has its own error. docs/robustness.md lists the
// guarantees and their limits.
//
// The odds are stacked against each run. A write load makes every member's
// snapshot newer than the one before, masters boot oldest snapshot first, and a
// master that finds two volumes takes the wrong one. Every account holds two more
// clusters, whose names have ours as a prefix and as a suffix.
//
// # Faults
//
//   - The tests named Stopped kill a restore, rollback, repair or rebuild before and
//     after its changing calls, or interrupt it. Then they resume it, repeat the
//     command or roll back.
//   - TestSeeded draws a cluster (1, 3 or 5 masters, shared zones, three kops eras,
//     50 tags, KMS), a mishap (partial set, duplicates, lost or blank volumes), an
//     account (throttling, lost replies, stale reads, empty pages) and up to four
//     kills. Every fourth seed has pods' disks, every twelfth a stray one that is
//     still mounted, and every twentieth is a rebuild.
//   - TestInterference lets a second operator, a cron, a prune, kops or Terraform act
//     at each step.
//   - Package traps restores on real etcd, where a restore by hand mounts old volumes
//     and leaves a member stuck.
//
// After a kill no call of that process gets through, so its lock stays until the
// lease runs out. The next command has another access key and shares no memory.
//
// A call is named by its action, its target and a count, as in
// "DeleteTags old main/b #1", so concurrency cannot hide one. A test whose call
// never comes fails.
//
// # Running
//
//	LIFEBOAT_SEED=74 go test ./internal/tests/robustness -run Seeded -count 1
//	LIFEBOAT_EXHAUSTIVE=1 go test ./internal/tests/robustness -timeout 2h
//	go test -tags e2e ./internal/tests/robustness -run E2E
//
// By default a run is killed at every call, and the follow-ups take turns. With
// -short it is killed at every fifth. An exhaustive run interrupts every call and
// tries every follow-up there, adds a cluster with 50 tags and a rollback from the
// middle of the outage, and interferes after every change.
//
// A failure prints its seed, each broken guarantee and the recorded changes. A seed
// does not fix the order of concurrent calls or the SDK's jitter, so rerun a rare
// failure with -count 20.
package robustness
