package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/kube/inspect"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/text"
)

// warnOfGaps says on stderr what applying the manifests would not bring back.
func warnOfGaps(app *app, found *inspect.Summary) {
	for _, reason := range slices.Sorted(maps.Keys(found.Skipped)) {
		app.say(getStep, "left out %s %s", text.Count(found.Skipped[reason], "object"), reason)
	}
	warn := func(format string, refs []inspect.Ref) {
		if len(refs) > 0 {
			app.warn(getStep, format, app.describeRefs(refs))
		}
	}
	warn("left out %s, which an operator owns and should make again; name the kind to get them", found.Operated)
	for _, clause := range app.describeGroups(found.Refused) {
		app.warn(getStep, "cannot be applied: %s", clause)
	}
	warn("left out %s; pass --show-secrets to include the values", found.Withheld)
	warn("redacted %s, which kubectl apply will refuse; pass --show-secrets to include the values", found.Redacted)
	warn("added %s from outside the namespace; if they still exist, kubectl apply sets them back too", found.Outside)
	for _, clause := range app.describeGroups(found.Notes) {
		app.warn(getStep, "%s", clause)
	}
}

// describeGroups returns "OBJECTS: REASON" for each reason.
func (a *app) describeGroups(byReason map[string][]inspect.Ref) []string {
	reasons := slices.Sorted(maps.Keys(byReason))
	return lists.Map(reasons, func(reason string) string { return a.describeRefs(byReason[reason]) + ": " + reason })
}

// describeRefs names the first objects, or all of them with -v.
func (a *app) describeRefs(refs []inspect.Ref) string {
	most := 20
	if a.stdout.Verbose {
		most = len(refs)
	}
	names := lists.Map(refs[:min(len(refs), most)], func(ref inspect.Ref) string { return text.Escape(ref.Title()) })
	if len(refs) > most {
		return fmt.Sprintf("%s and %d more (-v names all)", strings.Join(names, ", "), len(refs)-most)
	}
	return strings.Join(names, ", ")
}
