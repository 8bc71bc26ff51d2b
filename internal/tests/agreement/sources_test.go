package agreement

import (
	"bytes"
	"compress/gzip"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/ops/scheduled"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
	"github.com/lifeboat/lifeboat/internal/sandbox/engine/database"
	"github.com/lifeboat/lifeboat/internal/tests/fixture"
	"github.com/lifeboat/lifeboat/restore"
)

var withoutWorkers = sandbox.Spec{Masters: 1, Workers: -1, Etcd: []string{"main"}}

// outcome is what a restore must make of a source.
type outcome struct {
	// refusal is a pattern for the cause. It is empty for a restore that may start.
	refusal string
	// orClean lets it start all the same, if the cluster then holds the right data.
	orClean bool
}

var (
	starts = outcome{}
	broken = refused("is damaged|cut short|was altered")
)

func refused(cause string) outcome { return outcome{refusal: cause} }

// trial is a row of the table. Its cluster makes write 1, passes the moment, makes two more and is then copied.
type trial struct {
	kinds   []string
	masters int
	// before happens between the moment and the copies, and after once they are made.
	before, after func(*lab)
	// database damages etcd's snapshot file, and stored the bytes of a backup, a file or an archive.
	database func(*lab, []byte) []byte
	stored   func([]byte) []byte

	whole, atMoment outcome
}

var (
	everyKind  = []string{aSet, aBackup, aFile, anArchive}
	sets       = []string{aSet}
	databases  = []string{aBackup, aFile}
	singleFile = []string{aBackup, aFile, anArchive}
)

func damaging(damage fixture.Damage) func(*lab) {
	return func(l *lab) { l.Spoil(damage) }
}

var trials = map[string]trial{
	"no damage": {kinds: everyKind},

	"a key that was only added": {kinds: everyKind, after: (*lab).addKey},
	"a key that was rotated and removed before the copy": {
		kinds: everyKind, before: (*lab).rotateKey, whole: starts, atMoment: refused("key1"),
	},
	"a key that was rotated and removed after the copy": {
		kinds: everyKind, after: (*lab).rotateKey, whole: refused("key1"), atMoment: refused("key1"),
	},
	"another key of the same name": {
		kinds: everyKind, after: (*lab).replaceKey, whole: refused("another key of the same name"), atMoment: refused("another key of the same name"),
	},

	"a full database": {kinds: []string{aSet, aBackup, aFile}, before: damaging(fixture.NoSpace), database: (*lab).raiseNoSpace},
	"a corrupt database": {
		kinds: []string{aSet, aBackup, aFile}, before: damaging(fixture.Accuses("a")), database: (*lab).raiseCorrupt,
		whole: refused("CORRUPT"), atMoment: refused("CORRUPT"),
	},
	"one corrupt member of three": {
		kinds: sets, masters: 3, whole: refused("CORRUPT"), atMoment: outcome{refusal: "CORRUPT", orClean: true},
		before: func(l *lab) {
			l.Spoil(fixture.Diverged, "a")
			l.Spoil(fixture.Accuses("a"))
		},
	},
	"an empty key file":     {kinds: sets, before: damaging(fixture.EmptyKey)},
	"quarantined data":      {kinds: sets, before: damaging(fixture.Quarantined), whole: refused("quarantined"), atMoment: refused("quarantined")},
	"another member's data": {kinds: sets, before: damaging(fixture.Foreign), whole: refused("belongs to member"), atMoment: refused("belongs to member")},
	"a bad database":        {kinds: sets, before: damaging(fixture.BadDatabase), whole: refused("database"), atMoment: refused("database")},
	"a bad log":             {kinds: sets, before: damaging(fixture.BadLog), whole: refused("WAL"), atMoment: refused("WAL")},
	"a blank volume":        {kinds: sets, before: damaging(fixture.Blank), whole: refused("blank"), atMoment: refused("blank")},
	"two bad members of three": {
		kinds: sets, masters: 3,
		before: func(l *lab) {
			l.Spoil(fixture.BadDatabase, "a")
			l.Spoil(fixture.BadLog, "b")
		},
	},

	"a wrong checksum": {kinds: databases, database: func(_ *lab, file []byte) []byte { return flip(file) }, whole: broken, atMoment: broken},
	"a changed byte":   {kinds: singleFile, stored: flip, whole: broken, atMoment: broken},
	"a missing half":   {kinds: singleFile, stored: halve, whole: broken, atMoment: broken},
}

func halve(file []byte) []byte { return file[:len(file)/2] }

func flip(file []byte) []byte {
	file = slices.Clone(file)
	file[len(file)/2] ^= 0xff
	return file
}

func TestEverySourceAgainstEveryDamage(t *testing.T) {
	for _, name := range slices.Sorted(maps.Keys(trials)) {
		t.Run(name, func(t *testing.T) {
			row, spec := trials[name], withoutWorkers
			spec.Masters = max(row.masters, 1)
			fixture.Run(t, spec, func(c *fixture.Cluster) { row.run(&lab{world: &world{Cluster: c}}) })
		})
	}
}

// lab is a cluster with an encrypted Secret.
type lab struct {
	*world
	// overwritten holds the versions that a real database would still have in its history.
	overwritten []engine.Pair
}

func (row trial) run(l *lab) {
	l.setKeys(key1)
	l.storeSecret(key1)
	l.write()
	at, revision := time.Now(), l.revision()
	l.overwritten = l.pairs()
	l.write()
	if row.before != nil {
		row.before(l)
	}
	l.write()
	names := row.copy(l)
	if row.after != nil {
		row.after(l)
	}
	time.Sleep(time.Minute)
	for _, kind := range row.kinds {
		whole := restore.ParseSource(names[kind])
		byTime, byRevision := whole, whole
		byTime.At = at
		byRevision.Revision = revision
		l.expect(whole, row.whole)
		l.expect(byRevision, row.atMoment)
		l.expect(byTime, row.atMoment)
	}
}

// copy makes the copies, and returns their names by kind.
func (row trial) copy(l *lab) map[string]string {
	names := map[string]string{}
	spoil := func(file []byte) []byte {
		if row.stored == nil {
			return file
		}
		return row.stored(file)
	}
	if slices.Contains(row.kinds, anArchive) {
		options := l.archiving()
		options.Archive.URL = l.T.TempDir() // In a bucket with versions, the first one would still be read.
		result, err := l.cron(options)
		l.Must(err)
		names[aSet], names[anArchive] = result.ID, result.Archive.URL
		path := strings.TrimPrefix(result.Archive.URL, "file://")
		archive, err := os.ReadFile(path)
		l.Must(errors.Join(err, os.Remove(path), os.WriteFile(path, spoil(archive), 0o600)))
	} else {
		result, err := l.cron(scheduled.Options{})
		if result == nil {
			l.Must(err)
		}
		names[aSet] = result.ID
	}

	file := l.snapshotFile()
	if row.database != nil {
		file = row.database(l, file)
	}
	names[aFile] = filepath.Join(l.T.TempDir(), "main.db")
	l.Must(os.WriteFile(names[aFile], spoil(file), 0o600))

	made, err := l.Backup(l.T.Context())
	l.Must(err)
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, err = zipper.Write(file)
	l.Must(errors.Join(err, zipper.Close()))
	l.Account.PutObject(sandbox.Bucket, l.Name+"/backups/etcd/main/"+made+"/etcd.backup.gz", spoil(zipped.Bytes()))
	names[aBackup] = "etcd-manager:" + made
	return names
}

func (l *lab) expect(from restore.Source, want outcome) {
	l.T.Helper()
	options := restore.Options{Source: from, Rebuild: new(true), Identity: identityFile, Again: true}
	_, err := l.Preview(options)
	switch {
	case want == starts && err != nil:
		l.T.Errorf("%s is refused: %v", from, err)
	case want == starts:
	case err == nil && want.orClean:
		l.MustRestore(options)
		if ghost := l.MustGet(fixture.Ghost); ghost != "" || l.holds() != 1 {
			l.T.Errorf("%s gave the cluster write %d, and the corrupt member's %q", from, l.holds(), ghost)
		}
	case err == nil:
		l.T.Errorf("%s would be restored, despite %q", from, want.refusal)
	case !regexp.MustCompile(want.refusal).MatchString(strings.ReplaceAll(err.Error(), from.Name, "")), len(failure.Steps(err)) == 0:
		l.T.Errorf("%s: want a refusal for %q with a next step, got %v %v", from, want.refusal, err, failure.Steps(err))
	}
}

func (l *lab) main() engine.Store {
	store, err := l.Store(l.T.Context(), "main")
	l.Must(err)
	return store
}

func (l *lab) pairs() []engine.Pair {
	pairs, _, err := l.main().List(l.T.Context(), "/")
	l.Must(err)
	return pairs
}

func (l *lab) revision() int64 {
	_, revision, err := l.main().List(l.T.Context(), "/")
	l.Must(err)
	return revision
}

// snapshotFile returns what etcdctl snapshot save would, with the history since the moment.
func (l *lab) snapshotFile() []byte {
	versions := slices.Concat(l.overwritten, l.pairs())
	slices.SortFunc(versions, func(a, b engine.Pair) int { return int(a.Revision - b.Revision) })
	versions = slices.CompactFunc(versions, func(a, b engine.Pair) bool { return a.Revision == b.Revision })
	file, err := database.Snapshot(versions, l.Spec().EtcdVersion)
	l.Must(err)
	return file
}
