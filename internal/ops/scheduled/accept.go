package scheduled

import (
	"context"
	"errors"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/source/vault"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// AcceptBreak accepts the breaks up to a set: those among the sets, or else the one that the last archive showed.
func AcceptBreak(ctx context.Context, target volumes.Target, set *snapshot.Set) error {
	cluster := open.ViewOf(target)
	err := snapshot.AcceptBreak(ctx, cluster, set)
	if !errors.Is(err, failure.ErrRefused) {
		return err
	}
	if last, _ := vault.Known(ctx, cluster); last == nil || !last.Break { // Without the store, the refusal stands.
		return err
	}
	return snapshot.AcceptData(ctx, cluster, set)
}
