// Package compat holds the tests that keep lifeboat's promise to Go programs:
// the exported API only grows, and imports point one way.
package compat
