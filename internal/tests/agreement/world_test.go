package agreement

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/failure"
	format "github.com/lifeboat/lifeboat/internal/formats/archive"
	"github.com/lifeboat/lifeboat/internal/ops/doctor"
	"github.com/lifeboat/lifeboat/internal/ops/recovery"
	"github.com/lifeboat/lifeboat/internal/ops/scheduled"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/source/vault"
	"github.com/lifeboat/lifeboat/internal/tests/fixture"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/snapshot"
)

const (
	identityFile = "../../formats/archive/testdata/identity.txt"
	publicKey    = "age1sf0qht09ce5nuyqy69yy966d93nsssxptwxlkvuln23v3tl6evrs8x70f2"
	archives     = "s3://" + sandbox.Vault

	// marker is the name of the value that counts the test's writes.
	marker = "marker"
	// sample is how many objects a cluster is loaded with.
	sample = 40
)

// The kinds of copy.
const (
	aSet      = "set"
	aBackup   = "backup"
	anArchive = "archive"
	aFile     = "file"
)

// backup is a copy of the data, with the last write that it holds.
type backup struct {
	kind, name string
	holds      int
}

// world is a cluster, and what the test knows about it.
type world struct {
	*fixture.Cluster
	// written is the last write that the operator wants to keep.
	written int
	// copies holds those with good data that still exist, oldest first.
	copies []backup
}

// inWorld runs a test on a cluster that has a worker, and so is restored by a rebuild.
func inWorld(t *testing.T, masters int, test func(*world)) {
	t.Helper()
	fixture.Run(t, sandbox.Spec{Masters: masters, Workers: 1, Etcd: []string{"main"}}, func(c *fixture.Cluster) {
		c.Must(c.Load(c.T.Context(), sample))
		test(&world{Cluster: c})
	})
}

// write makes a write that no copy holds yet, a minute apart from anything else.
func (w *world) write() {
	time.Sleep(time.Minute)
	w.written++
	w.MustPut(marker, strconv.Itoa(w.written))
	w.MustPut(fmt.Sprint("write-", w.written), "a new object, which dates the write")
	time.Sleep(time.Minute)
}

// holds returns the last write that the cluster serves, or 0.
func (w *world) holds() int {
	ctx, cancel := context.WithTimeout(w.T.Context(), 5*time.Second)
	defer cancel()
	values, _ := w.Values(ctx)
	last, _ := strconv.Atoi(values[marker])
	return last
}

func (w *world) cron(options scheduled.Options) (*scheduled.Result, error) {
	return scheduled.Run(w.T.Context(), w.Target, options)
}

func (w *world) archiving() scheduled.Options {
	recipients, err := format.ParseRecipients([]string{publicKey})
	w.Must(err)
	return scheduled.Options{Archive: &vault.Destination{URL: archives, Recipients: recipients}}
}

// save makes a write and then a copy, whose name it returns. An archive leaves no set behind.
func (w *world) save(kind string) string {
	w.T.Helper()
	w.write()
	var name string
	switch kind {
	case aSet:
		result, err := w.cron(scheduled.Options{})
		w.Must(err)
		name = result.ID
	case anArchive:
		result, err := w.cron(w.archiving())
		w.Must(err)
		w.deleteSet(result.ID)
		name = result.Archive.URL
	case aBackup:
		made, err := w.Backup(w.T.Context())
		w.Must(err)
		name = "etcd-manager:" + made
	}
	w.copies = append(w.copies, backup{kind, name, w.written})
	return name
}

// deleteSet deletes a set's snapshots behind lifeboat's back.
func (w *world) deleteSet(id string) {
	for _, s := range w.EC2.Snapshots.All() {
		if s.Tags["lifeboat/set"] == id {
			w.EC2.Snapshots.Delete(s.ID)
		}
	}
	w.copies = slices.DeleteFunc(w.copies, func(b backup) bool { return b.name == id })
}

// wipeState deletes the cluster's directory in the kops state store, which has etcd-manager's backups too.
func (w *world) wipeState() {
	w.deleteObjects(w.Name + "/")
	w.copies = slices.DeleteFunc(w.copies, func(b backup) bool { return b.kind == aBackup })
}

func (w *world) deleteObjects(prefix string) {
	for _, object := range w.Account.Objects(sandbox.Bucket, prefix) {
		w.Account.DeleteObject(sandbox.Bucket, object.Key)
	}
}

func (w *world) stopMasters() {
	for _, g := range w.MasterGroups {
		w.EC2.Groups.Edit(g.Name, func(group *fakeaws.Group) { group.Min, group.Desired = 0, 0 })
	}
	time.Sleep(5 * time.Minute)
}

// newest returns the copy of one of the kinds that loses least. With none, it holds 0.
func (w *world) newest(kinds ...string) backup {
	for _, b := range slices.Backward(w.copies) {
		if slices.Contains(kinds, b.kind) {
			return b
		}
	}
	return backup{}
}

// diagnosis is doctor's report, which prints as what a failed test needs to show.
type diagnosis struct{ *doctor.Report }

func (d diagnosis) String() string {
	return fmt.Sprintf("%s: %s\nfailed: %v\nnext: %s", d.Verdict, d.Summary, check.IDs(check.Failures(d.Checks)), d.next())
}

func (d diagnosis) next() string { return strings.Join(failure.Steps(d.Err()), " ") }

func (w *world) doctor() diagnosis {
	w.T.Helper()
	report, err := doctor.Examine(w.T.Context(), w.Target, doctor.Options{Access: w.Access()})
	w.Must(err)
	return diagnosis{report}
}

func (w *world) verify() ([]restore.Check, error) {
	return restore.Verify(w.T.Context(), w.Target, w.Access(), 0)
}

func (w *world) check() error {
	_, err := scheduled.Check(w.T.Context(), w.Target, scheduled.CheckOptions{})
	return err
}

func (w *world) prune(rules snapshot.Rules) *scheduled.Pruning {
	w.T.Helper()
	pruning, err := scheduled.Prune(w.T.Context(), w.Target, scheduled.PruneOptions{Rules: rules, Execute: true})
	w.Must(err)
	return pruning
}

func (w *world) planRecovery(archive string) *recovery.Plan {
	w.T.Helper()
	connect := func() (aws.Config, error) { return w.Target.AWS, nil }
	from, err := vault.Find(w.T.Context(), vault.Query{Name: archive, Cluster: w.Name}, connect, progress.To(nil, ""))
	w.Must(err)
	identity, err := format.ReadIdentity(identityFile)
	w.Must(err)
	plan, err := recovery.Prepare(w.T.Context(), w.Target, from, recovery.Options{Identity: identity})
	w.Must(err)
	return plan
}

func failed(checks []restore.Check, id string) bool {
	return slices.Contains(check.IDs(check.Failures(checks)), id)
}
