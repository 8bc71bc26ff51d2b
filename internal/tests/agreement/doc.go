// Package agreement tests that all commands give the same answer about the same cluster:
// whether it is healthy, whether a restore may start, and which copy loses least.
//
// The tests know what each copy holds because they wrote it. They share none of lifeboat's judgement.
package agreement
