// Package fakeaws emulates the part of an AWS account that a backup tool for
// EBS volumes meets: EC2, Auto Scaling, S3, EBS direct, the Recycle Bin,
// IAM, STS and Route 53.
//
// An [Account] is an http.Handler and an in-process HTTP client, so the real
// SDK can call it with or without sockets. Its exported tables give the true
// state, with no permission checks and no faults. It follows AWS's
// documentation and has never been compared with AWS itself.
package fakeaws

import (
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
)

// AccountID is the number of every emulated account.
const AccountID = "123456789012"

// Account is an in-memory AWS account with any number of regions. It is safe
// for concurrent use. Inside a synctest bubble, create and close it there.
type Account struct {
	Buckets     *Table[Bucket]
	Profiles    *Table[Profile]
	HostedZones *Table[HostedZone]

	mu       sync.Mutex
	settings Settings
	dice     *rand.Rand
	serial   uint64
	regions  map[string]*Region
	clock    clock
	closed   chan struct{}
	running  sync.WaitGroup
	keys     map[string]accessKey
	holders  map[io.Closer]int
	objects  map[string]map[string]Object
	versions map[objectName][]Object
	uploads  map[string]*multipart
	faults   []*Fault
	calls    []Call
	// unsettled lists the regions whose groups must be looked at before the lock is released.
	unsettled []*Region
}

// New returns an empty account. Close it when done.
func New(settings Settings) *Account {
	a := &Account{
		settings: settings,
		dice:     rand.New(rand.NewPCG(settings.Seed, 0)),
		regions:  map[string]*Region{},
		closed:   make(chan struct{}),
		keys:     map[string]accessKey{},
		holders:  map[io.Closer]int{},
		objects:  map[string]map[string]Object{},
		versions: map[objectName][]Object{},
		uploads:  map[string]*multipart{},
	}
	a.Buckets = newTable(a, func(b *Bucket) *string { return &b.Name }, "bucket-")
	a.Profiles = newTable(a, func(p *Profile) *string { return &p.Name }, "profile-")
	a.HostedZones = newTable(a, func(z *HostedZone) *string { return &z.ID }, "Z")
	a.Profiles.changed = func(_, _ *Profile) {
		for _, name := range slices.Sorted(maps.Keys(a.regions)) {
			a.regions[name].retryNow()
		}
	}
	return a
}

// Configure changes the settings of a running account. Seed is read only by New.
func (a *Account) Configure(change func(*Settings)) {
	a.lock()
	defer a.unlock()
	change(&a.settings)
}

// Close stops time for the account, ends calls that hang, and waits for
// callbacks in progress. It does not call OnStop for running instances.
func (a *Account) Close() {
	a.mu.Lock()
	if !a.isClosed() {
		close(a.closed)
		a.clock.stop()
	}
	a.mu.Unlock()
	a.running.Wait()
}

func (a *Account) isClosed() bool {
	select {
	case <-a.closed:
		return true
	default:
		return false
	}
}

// lock takes the account's lock and applies everything that has fallen due.
func (a *Account) lock() {
	a.mu.Lock()
	a.catchUp()
}

// unlock lets the groups react to what changed, then releases the lock.
func (a *Account) unlock() {
	a.catchUp()
	a.wind()
	a.mu.Unlock()
}

// spawn runs f without the lock, on a goroutine that Close waits for.
func (a *Account) spawn(f func()) {
	if !a.isClosed() {
		a.running.Go(f)
	}
}

// newID returns an id that is unique in the account, depends only on the seed
// and the number of ids before it, and does not sort in order of creation.
func (a *Account) newID(prefix string) string {
	a.serial++
	return fmt.Sprintf("%s0%016x", prefix, (a.serial+a.settings.Seed<<32)*0x9e3779b97f4a7c15)
}

// chance reports true with the given probability.
func (a *Account) chance(rate float64) bool {
	return rate > 0 && a.dice.Float64() < rate
}
