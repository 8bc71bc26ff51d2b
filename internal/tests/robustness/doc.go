// Package robustness holds the tests that try to make a restore do harm.
//
// Each test injects faults into runs of the public packages against a sandbox,
// records every call with the true state of the account after it, and then
// validates the record and the cluster. The validators import none of
// lifeboat's logic: they read tags, journals and the lock as a stranger would.
// Each broken guarantee has its own error. See docs/robustness.md.
package robustness
