package main

import (
	"context"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/ui"
)

// managerBackup is one of etcd-manager's backups of etcd cluster main.
type managerBackup struct {
	// Source is what other commands take in place of a set.
	Source string    `json:"source"`
	Time   time.Time `json:"time"`
	URL    string    `json:"url"`
}

func runListBackups(ctx context.Context, app *app) error {
	cluster, err := app.cluster(ctx)
	if err != nil {
		return err
	}
	state, err := kops.Read(ctx, cluster.State, cluster.Name, cluster.AWS)
	if err != nil {
		return err
	}
	dir, err := state.Backups(kops.MainEtcd)
	if err != nil {
		return err
	}
	found, err := state.ListBackups(ctx, kops.MainEtcd)
	if err != nil {
		return err
	}
	backups, table := []managerBackup{}, ui.NewTable("SOURCE", "TAKEN", "AGE")
	for _, backup := range slices.Backward(found) {
		name := source.Source{Kind: source.Backup, Name: backup.Name}.String()
		backups = append(backups, managerBackup{name, backup.Time, dir.URL(backup.Name)})
		table.Row(name, text.Time(backup.Time), text.Age(backup.Time))
	}
	app.show(backups, func(out *ui.Printer) {
		out.Heading("etcd-manager has %s of %s", text.Count(len(backups), "backup"), cluster.Name)
		if len(backups) == 0 {
			out.Paragraph("It writes one to %s every 15 minutes, while etcd has a quorum.", dir.URL(""))
			return
		}
		out.Table(table)
	})
	return nil
}
