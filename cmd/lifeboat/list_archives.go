package main

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/source/vault"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/ui"
)

// optionalName returns the cluster's name, or "" if none is given.
func (a *app) optionalName() (string, error) {
	if a.name == "" {
		return "", nil
	}
	return a.clusterName()
}

// runListArchives lists every cluster's archives unless one is named. It needs no cluster to exist.
func runListArchives(ctx context.Context, app *app, url string, scope scopeOptions) error {
	name, err := app.optionalName()
	if scope.all {
		name, err = "", nil
	}
	if err != nil {
		return err
	}
	listing, err := vault.List(ctx, url, name, app.anyRegionConfig(ctx))
	if err != nil {
		return err
	}
	listing.Archives = slices.DeleteFunc(listing.Archives, func(a *vault.Archive) bool {
		return slices.Contains(scope.exclude, path.Base(path.Dir(a.URL)))
	})
	known, err := listing.ReadLocks(ctx)
	if err != nil {
		return err
	}
	if !known {
		app.warn("list", "the locks could not be read, which takes s3:GetObjectRetention; `lifeboat check --archive URL` says why")
	}
	for _, url := range listing.Unindexed {
		app.warn("list", "%s has no index: its run failed, or it was copied alone. To use it anyway, name it in full.", url)
	}
	app.show(listing.Archives, func(out *ui.Printer) { printArchives(out, listing) })
	return nil
}

func printArchives(out *ui.Printer, listing *vault.Listing) {
	if len(listing.Archives) == 0 {
		out.Heading("%s has no archives", listing.URL)
		out.Paragraph("Check the URL and --name, or write one with `lifeboat archive latest --to URL --recipient KEY`.")
	}
	byDir := map[string][]*vault.Archive{}
	var dirs []string
	for _, a := range listing.Archives {
		dir := strings.TrimSuffix(a.URL, "/"+a.Name())
		if byDir[dir] == nil {
			dirs = append(dirs, dir)
		}
		byDir[dir] = append(byDir[dir], a)
	}
	slices.Sort(dirs)
	for _, dir := range dirs {
		out.Heading("%s has %s", dir, text.Count(len(byDir[dir]), "archive"))
		printArchiveTable(out, byDir[dir])
	}
}

func printArchiveTable(out *ui.Printer, archives []*vault.Archive) {
	table := ui.NewTable("ARCHIVE", "AGE", "UPLOADED", "LOCKED", "OBJECTS?", "SIZE?", "NOTES")
	var warnings []string
	for _, a := range archives {
		var age, objects, size, locked string
		if a.Index != nil {
			age, objects, size = text.Age(a.Time), fmt.Sprint(a.Objects), text.Bytes(a.Size)
		}
		if a.Lock != nil {
			locked = text.Duration(time.Until(a.Lock.Until).Round(time.Minute))
		}
		table.Row(a.Name(), age, text.Age(a.Uploaded), locked, objects, size, notesOnArchive(a))
		if a.Problem != "" {
			warnings = append(warnings, fmt.Sprintf("%s: %s", a.Name(), a.Problem))
		}
		if a.Hidden {
			warnings = append(warnings, a.Name()+" was overwritten, deleted or has expired; lifeboat reads the first version, which the bucket kept")
		}
	}
	out.Table(table)
	printWarnings(out, warnings)
}

func notesOnArchive(a *vault.Archive) string {
	switch {
	case a.Problem != "":
		return "unusable"
	case a.Break:
		return "BREAK"
	case a.Hidden:
		return "hidden"
	}
	return ""
}
