package robustness

import (
	"errors"
	"fmt"
)

// The guarantees that hold at every call.
var (
	errTwoVolumes      = errors.New("two volumes answer for one member")
	errStartedOverTwo  = errors.New("masters were started over a duplicate")
	errNotRetired      = errors.New("release began before the old volumes were retired")
	errNoReadBack      = errors.New("a change was not preceded by a read-back")
	errNoIntent        = errors.New("a change was not in the journal first")
	errNoLease         = errors.New("a change was made without a live lease")
	errMadeTwice       = errors.New("a volume was made twice")
	errVolumeDeleted   = errors.New("a volume that had been live was deleted")
	errSnapshotDeleted = errors.New("a snapshot was deleted")
	errTagLost         = errors.New("a tag was lost")
	errTooManyTags     = errors.New("a volume needed more than 50 tags")
	errNameless        = errors.New("a volume had no tag that names its cluster")
	errImportInRun     = errors.New("an import made a change during a run")
	errNeighbour       = errors.New("another cluster was touched")
)

// The guarantees about how a command ends.
var (
	errStuck           = errors.New("the command did not finish its work")
	errKeptGoing       = errors.New("a change was begun after Ctrl-C")
	errLockKept        = errors.New("the lock was not freed")
	errNotRefused      = errors.New("a second command was let in")
	errFalselyComplete = errors.New("an import that did not finish passes for complete")
	errWrongLatest     = errors.New("latest is not a set that is fit to restore")
)

// The guarantees about the cluster afterwards.
var (
	errWedged      = errors.New("a member is wedged")
	errHeldBack    = errors.New("a member is down or held back")
	errNoQuorum    = errors.New("a repair stopped a master that it needed")
	errWrongVolume = errors.New("a member runs on the wrong volume")
	errWrongData   = errors.New("etcd holds the wrong data")
	errGroupSize   = errors.New("a group did not get its size back")
	errLeftBehind  = errors.New("something was left behind")
)

// findings collects the first breach of each guarantee. The rest mostly follow from it.
type findings struct{ breaches []error }

func (f *findings) add(guarantee error, format string, args ...any) {
	if !errors.Is(f.err(), guarantee) {
		f.breaches = append(f.breaches, fmt.Errorf("%w: %s", guarantee, fmt.Sprintf(format, args...)))
	}
}

func (f *findings) err() error { return errors.Join(f.breaches...) }
