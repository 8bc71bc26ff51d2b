// Package histories runs random histories of crons, disasters, restores and
// prunes against the modelled sandbox. After each step it checks that the newest
// set with good data still exists, wherever a deep read could have told, and that
// a command which succeeded did what it says.
//
// The tests know which data is good because they made it so. They share none of
// lifeboat's judgement of a set.
package histories
