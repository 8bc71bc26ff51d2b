// Package repo holds the tests of the repository as a whole: the manual's Go
// example compiles, imports point one way, and the manual's links lead somewhere.
package repo
