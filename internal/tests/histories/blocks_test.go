package histories

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/lifeboat/lifeboat/internal/etcddata/disk/disktest"
	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/image"
)

// outline is as much of a modelled disk as its image shows. Its numbers are
// rounded, so that many histories can share an image.
type outline struct {
	member, version          string
	token, revision, objects int
}

// images is shared by all histories, which run one at a time.
var images = map[outline]fakeaws.Content{}

// blocksOf returns a function that gives a modelled snapshot a real filesystem,
// database and log, for the real deep read.
func blocksOf(t *testing.T) func(engine.Summary) (fakeaws.Content, error) {
	var mu sync.Mutex
	var tokens []string
	return func(disk engine.Summary) (fakeaws.Content, error) {
		if disk.Token == "" || disk.Node == "" {
			return fakeaws.NewContent(bytes.NewReader(nil), 0), nil
		}
		mu.Lock()
		defer mu.Unlock()
		if !slices.Contains(tokens, disk.Token) {
			tokens = append(tokens, disk.Token)
		}
		o := outline{
			member:   disk.Node[len(disk.Node)-1:],
			version:  disk.Version,
			token:    slices.Index(tokens, disk.Token),
			revision: 100 + int(disk.Revision)/40,
			objects:  1 + disk.Keys/10*10,
		}
		var err error
		if images[o] == nil {
			images[o], err = o.build(t)
		}
		return images[o], err
	}
}

func (o outline) build(t *testing.T) (fakeaws.Content, error) {
	volume := disktest.New(o.member)
	volume.Token = fmt.Sprint("token", o.token)
	volume.Version = o.version
	for i := range o.revision {
		volume.Stored = append(volume.Stored, disktest.Put(fmt.Sprint("/registry/configmaps/default/c", i%o.objects), "x").Put)
	}
	root := os.DirFS(volume.Write(t))
	files := map[string][]byte{}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name], err = fs.ReadFile(root, name)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	built, err := image.Build(files)
	if err != nil {
		return nil, err
	}
	return fakeaws.NewContent(built, built.Size()), nil
}
