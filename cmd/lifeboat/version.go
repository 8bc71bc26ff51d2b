package main

import (
	"cmp"
	"fmt"
	"maps"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/formats/archive"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/formats/manifest"
	"github.com/lifeboat/lifeboat/internal/formats/setlog"
	"github.com/lifeboat/lifeboat/internal/formats/snapshottags"
	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
	"github.com/lifeboat/lifeboat/internal/ops/drill"
	"github.com/lifeboat/lifeboat/internal/store/lock"
	"github.com/lifeboat/lifeboat/internal/ui"
)

// version is stamped in with -ldflags "-X main.version=v1.2.3".
var version string

type build struct {
	Version  string `json:"version"`
	Commit   string `json:"commit"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
	// Formats holds the newest version of each stored format that this build reads.
	Formats map[string]int `json:"formats"`
}

func newVersionCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Show lifeboat's version, and those of its stored formats",
		Example: `  lifeboat version
  lifeboat version -o json`,
		RunE: func(*cobra.Command, []string) error {
			b := thisBuild()
			app.show(b, b.print)
			return nil
		},
	}
}

func thisBuild() build {
	b := build{
		Version: version, Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH,
		Formats: map[string]int{
			"archive":        archive.Format,
			"archivePointer": archive.PointerFormat,
			"drill":          drill.Format,
			"journal":        journal.Format,
			"lock":           lock.Format,
			"manifest":       manifest.Format,
			"setLog":         setlog.Format,
			"snapshotTags":   snapshottags.Format,
			"volumeTags":     volumetags.Format,
		},
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		b.Version = cmp.Or(b.Version, strings.Trim(info.Main.Version, "()"))
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				b.Commit = setting.Value
			}
		}
	}
	b.Version = cmp.Or(b.Version, "devel")
	return b
}

func (b build) print(out *ui.Printer) {
	var formats []string
	for _, name := range slices.Sorted(maps.Keys(b.Formats)) {
		formats = append(formats, fmt.Sprintf("%s=%d", name, b.Formats[name]))
	}
	out.Line("lifeboat %s", b.Version)
	out.Fields("Commit", b.Commit, "Built with", b.Go+" for "+b.Platform, "Formats", strings.Join(formats, " "))
}
