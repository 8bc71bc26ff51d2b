package histories

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/smithy-go/middleware"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/sandboxtest"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

const (
	elsewhere = "us-west-2"
	// sample is how many objects good data has. A disaster leaves none of them.
	sample = 50
)

// world is a cluster, and what the test knows about it.
type world struct {
	*sandboxtest.Cluster
	t      *testing.T
	random *rand.Rand
	rules  snapshot.Rules
	story  []string

	// readable is false while the EBS direct API is denied.
	readable bool
	// skew is how far off the clock of the machine with the cron is.
	skew time.Duration
	// sets holds the complete sets that still exist, oldest first.
	sets   []*truth
	writes int
	// beforeRestore is what a rollback must bring back, where that is known.
	beforeRestore truth
	// choseBadData is the number of the first step that restored a set with no good data, or 0.
	choseBadData int
}

// truth is what a set really holds.
type truth struct {
	id string
	// serving is false if the cluster could not be asked when the set was taken.
	serving, good bool
	data          string
	// told reports that a deep read of the set has been recorded.
	told bool
}

func newWorld(t *testing.T, seed uint64, masters int) *world {
	options := sandbox.Options{AWS: fakeaws.Settings{Seed: seed}, Blocks: blocksOf(t)}
	w := &world{
		Cluster:  sandboxtest.NewWith(t, options, sandbox.Spec{Masters: masters, Etcd: []string{"main"}, Workers: -1}),
		t:        t,
		random:   rand.New(rand.NewPCG(seed, 1)),
		rules:    snapshot.Rules{Last: 2},
		readable: true,
	}
	if err := w.Load(t.Context(), sample); err != nil {
		t.Fatal(err)
	}
	return w
}

func (w *world) failf(format string, args ...any) {
	w.t.Helper()
	w.t.Fatalf("%s, after:\n%s", fmt.Sprintf(format, args...), strings.Join(w.story, "\n"))
}

// note adds to the story of the current step.
func (w *world) note(format string, args ...any) {
	w.story[len(w.story)-1] += "; " + fmt.Sprintf(format, args...)
}

func (w *world) target() volumes.Cluster {
	cluster := volumes.Cluster{Name: w.Name, AWS: w.Config(), State: sandbox.StateStore}
	cluster.AWS.APIOptions = append(slices.Clone(cluster.AWS.APIOptions), func(stack *middleware.Stack) error {
		return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("WrongClock", w.misdate), middleware.Before)
	})
	return cluster
}

// misdate gives a new snapshot the time that a wrong clock would.
func (w *world) misdate(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
	const layout = "2006-01-02T15:04:05.000Z"
	if request, ok := in.Parameters.(*ec2.CreateSnapshotInput); ok {
		tags := request.TagSpecifications[0].Tags
		for i, tag := range tags {
			if right, err := time.Parse(layout, *tag.Value); err == nil && *tag.Key == "lifeboat/time" {
				tags[i].Value = aws.String(right.Add(w.skew).Format(layout))
			}
		}
	}
	return next.HandleInitialize(ctx, in)
}

// look returns what the cluster serves now.
func (w *world) look() truth {
	ctx, cancel := context.WithTimeout(w.t.Context(), 5*time.Second)
	defer cancel()
	counts, err := w.Count(ctx)
	if err != nil {
		return truth{}
	}
	return truth{serving: true, good: counts["configmaps"] > sample/2, data: w.MustGet("data")}
}

// write changes the data, so that no two sets hold the same.
func (w *world) write() {
	if w.look().serving {
		w.writes++
		w.MustPut("data", fmt.Sprint(w.writes))
	}
}

// snapshots returns a set's snapshots in a region, by their tags.
func (w *world) snapshots(region, id string) []fakeaws.Snapshot {
	return slices.DeleteFunc(w.Account.Region(region).Snapshots.All(), func(s fakeaws.Snapshot) bool { return s.Tags["lifeboat/set"] != id })
}

func (w *world) exists(region, id string) bool {
	return len(w.snapshots(region, id)) == w.Spec().Masters
}

func (w *world) find(id string) *truth {
	if i := slices.IndexFunc(w.sets, func(s *truth) bool { return s.id == id }); i >= 0 {
		return w.sets[i]
	}
	return &truth{}
}

// lastJournal returns the text of the newest journal, or "".
func (w *world) lastJournal() string {
	journals := w.Account.Objects(sandbox.Bucket, "lifeboat/"+w.Name+"/journals/")
	if len(journals) == 0 {
		return ""
	}
	return string(journals[len(journals)-1].Body)
}

func (w *world) unfinished() bool {
	journal := w.lastJournal()
	return journal != "" && !strings.Contains(journal, `"outcome"`)
}

// scaledUp reports whether the last run has started its masters. They may have
// taken writes since, which a resume keeps.
func (w *world) scaledUp() bool { return strings.Contains(w.lastJournal(), `"scaledUp"`) }

// knownBad reports whether the reads on record show that the set at index i has no
// good data: it is blank, or a set with good data was read before it.
func (w *world) knownBad(i int) bool {
	s := w.sets[i]
	blank := strings.Contains(w.snapshots(sandbox.Region, s.id)[0].Tags["lifeboat/proof"], "blank")
	compared := slices.ContainsFunc(w.sets[:i], func(older *truth) bool { return older.good && older.told })
	return s.told && (blank || s.serving && !s.good && compared)
}

// do takes one step, and checks what must hold after every step.
func (w *world) do(name string) {
	w.story = append(w.story, time.Now().Format(time.DateTime)+" "+name)
	lastGood := -1
	for i, s := range w.sets {
		if s.good {
			lastGood = i
		}
	}
	before, unfinished := slices.Clone(w.sets), w.unfinished()

	steps[name](w)

	w.sets = slices.DeleteFunc(w.sets, func(s *truth) bool { return !w.exists(sandbox.Region, s.id) })
	for _, s := range w.sets {
		s.told = w.snapshots(sandbox.Region, s.id)[0].Tags["lifeboat/proof"] != ""
	}
	gone := slices.DeleteFunc(slices.Clone(before), func(s *truth) bool { return slices.Contains(w.sets, s) })
	if lastGood >= 0 && slices.Contains(gone, before[lastGood]) {
		replaced := len(w.sets) > 0 && w.sets[len(w.sets)-1].good && !slices.Contains(before, w.sets[len(w.sets)-1])
		if !replaced {
			w.failf("the newest good set, %s, was deleted", before[lastGood].id)
		}
	}
	if unfinished && len(gone) > 0 {
		w.failf("set %s was deleted while a run was unfinished", gone[0].id)
	}
	time.Sleep(20 * time.Second) // EC2's limit for snapshots of one volume
}
