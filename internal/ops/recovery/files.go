package recovery

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"

	format "github.com/lifeboat/lifeboat/internal/formats/archive"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/wait"
)

// parallel bounds the files that are read or written at once.
const parallel = 16

// Action is what becomes of one of the archive's files.
type Action string

// The actions.
const (
	// Write is for a file that the kops state store lacks.
	Write Action = "write"
	// Same is for a file that it has already.
	Same Action = "same"
	// Skip leaves out the archive's file in favour of what the operator wrote.
	Skip Action = "skip"
	// Replace is for a key that differs from the archive's.
	Replace Action = "replace"
)

// File is one of the archive's files.
type File struct {
	// Name is relative to the cluster's directory.
	Name   string `json:"name"`
	Action Action `json:"action"`
	// SavedAs is the URL at which Execute kept the key that it replaced.
	SavedAs string `json:"savedAs,omitempty"`

	dir       *store.Store
	key       string
	body, old []byte
	version   store.Version
}

// Count returns how many files have an action.
func (p *Plan) Count(action Action) int {
	return lists.Count(p.Files, func(file *File) bool { return file.Action == action })
}

func (p *Plan) planFiles(ctx context.Context, archived []format.File, keepKeys bool) error {
	owned, err := p.operatorsDirs(ctx)
	if err != nil {
		return err
	}
	for _, from := range archived {
		file := &File{Name: from.Name, dir: p.home, key: from.Name, body: from.Body}
		if from.Name == format.Config {
			file.body = p.state.Config
		} else if file.dir, err = p.state.Dir(p.home, from.Dir()); err != nil {
			return err
		} else {
			file.key = strings.TrimPrefix(from.Name, from.Dir()+"/")
		}
		p.Files = append(p.Files, file)
	}
	return p.eachFile(ctx, func(ctx context.Context, file *File) error { return p.decide(ctx, file, owned, keepKeys) })
}

// operatorsDirs returns the directories that came with a kept spec and take nothing from the archive.
// Its groups may be in other zones, and kops refuses a cluster with two SSH keys.
func (p *Plan) operatorsDirs(ctx context.Context) (owned []string, err error) {
	if !p.KeptSpec {
		return nil, nil
	}
	for _, name := range []string{format.InstanceGroups + "/", format.PKI + "/ssh/"} {
		top, below, _ := strings.Cut(name, "/")
		dir, err := p.state.Dir(p.home, top)
		if err != nil {
			return nil, err
		}
		entries, err := dir.List(ctx, below)
		if err != nil {
			return nil, err
		}
		if len(entries) > 0 {
			owned = append(owned, name)
		}
	}
	return owned, nil
}

func (p *Plan) decide(ctx context.Context, file *File, owned []string, keepKeys bool) (err error) {
	file.old, file.version, err = file.dir.Get(ctx, file.key)
	absent := errors.Is(err, store.ErrNotFound)
	switch {
	case err != nil && !absent:
		return err
	case file.Name == format.Config && p.KeptSpec:
		file.Action = Skip
	case !absent && bytes.Equal(file.old, file.body):
		file.Action = Same
	case file.within(owned...):
		file.Action = Skip
	case absent:
		file.Action = Write
	case file.within(format.PKI+"/", format.Secrets+"/") && !keepKeys:
		file.Action = Replace
	default:
		file.Action = Skip
	}
	return nil
}

func (f *File) within(dirs ...string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return strings.HasPrefix(f.Name, dir) })
}

func (p *Plan) eachFile(ctx context.Context, do func(context.Context, *File) error) error {
	return wait.Limited(ctx, parallel, p.Files, func(ctx context.Context, _ int, file *File) error { return do(ctx, file) })
}
