package kops

import (
	"fmt"
	"slices"
	"strings"
)

// Member stands for volumes.Member, whose package imports this one.
type Member[M any] interface {
	comparable
	fmt.Stringer
	Compare(other M) int
}

// Roster returns every member that any of lists has, once and in order. It is never nil.
func Roster[M Member[M]](lists ...[]M) []M {
	roster := append([]M{}, slices.Concat(lists...)...)
	slices.SortFunc(roster, M.Compare)
	return slices.Compact(roster)
}

// List returns members as they stand in a sentence: "main/a, main/b".
func List[M Member[M]](members []M) string {
	names := make([]string, len(members))
	for i, member := range members {
		names[i] = member.String()
	}
	return strings.Join(names, ", ")
}
