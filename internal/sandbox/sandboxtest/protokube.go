package sandboxtest

import (
	"sync"

	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/image"
)

var protokubeImage = sync.OnceValues(func() (fakeaws.Content, error) {
	built, err := image.Build(map[string][]byte{"var/etcd/data/member/snap/db": []byte("data")})
	if err != nil {
		return nil, err
	}
	return fakeaws.NewContent(built, built.Size()), nil
})

// ProtokubeBlocks is for Options.Blocks. It gives every modelled disk protokube's layout, of which validation has no verdict.
func ProtokubeBlocks(engine.Summary) (fakeaws.Content, error) { return protokubeImage() }
