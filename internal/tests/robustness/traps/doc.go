// Package traps holds the test that a restore, on real etcd, avoids the two
// ways in which one by hand looks healthy and is not. It stands apart so that
// the modelled harness need not link an etcd server.
package traps
