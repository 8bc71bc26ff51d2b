// Package repo holds the tests of the repository as a whole: the exported API
// only grows, imports point one way, and the manual's links lead somewhere.
package repo
