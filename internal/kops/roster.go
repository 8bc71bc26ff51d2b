package kops

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/lists"
)

// Member stands for volumes.Member, whose package imports this one.
type Member[M any] interface {
	comparable
	fmt.Stringer
	Compare(other M) int
}

// Roster returns every member that any of rosters has, once and in order. It is never nil.
func Roster[M Member[M]](rosters ...[]M) []M {
	roster := append([]M{}, slices.Concat(rosters...)...)
	slices.SortFunc(roster, M.Compare)
	return slices.Compact(roster)
}

// List returns members as they stand in a sentence: "main/a, main/b".
func List[M Member[M]](members []M) string {
	return strings.Join(lists.Map(members, M.String), ", ")
}
