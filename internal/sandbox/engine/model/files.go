package model

import (
	"fmt"
	"slices"

	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
	"github.com/lifeboat/lifeboat/internal/sandbox/engine/database"
)

// DiskOf returns a disk whose log leads to the keys and the revision of the database among files.
// Disks with one token share that log, as members that were restored from one snapshot do.
func (e *Engine) DiskOf(files engine.Files) (engine.Disk, error) {
	state := engine.DecodeState(files[engine.StateFile])
	if state.Token == "" {
		return e.NewDisk(), nil
	}
	pairs, revision, err := database.Read(files["data/"+state.Token+"/member/snap/db"])
	if err != nil {
		return nil, fmt.Errorf("reading the database on a volume: %w", err)
	}
	var log []*entry
	for _, pair := range pairs {
		log = append(log, &entry{term: 1, key: pair.Key, value: append([]byte{}, pair.Value...)})
	}
	log = append(log, &entry{term: 1, revision: revision})

	e.mu.Lock()
	defer e.mu.Unlock()
	if e.firstLogs == nil {
		e.firstLogs = map[string][]*entry{}
	}
	if e.firstLogs[state.Token] == nil {
		e.firstLogs[state.Token] = slices.Clip(log)
	}
	return &disk{engine: e, state: state, log: e.firstLogs[state.Token]}, nil
}
