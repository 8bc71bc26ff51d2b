package restore_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/tests/fixture"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/volumes"
)

func TestARollbackThatHasTakenItsSetIsNotRefused(t *testing.T) {
	fixture.Run(t, sandbox.Spec{Masters: 1, Workers: 1, Etcd: []string{"main"}}, func(c *fixture.Cluster) {
		c.MustRestore(restore.Options{Set: c.Take().ID})
		plan, err := restore.PrepareRollback(c.T.Context(), c.Target, "", restore.Options{Access: c.Access()})
		c.Must(err)
		c.Must(plan.Err())
		c.MustCause("ami-gone")
		before := len(c.Sets())
		_, err = plan.Execute(c.T.Context())
		if err == nil || len(c.Sets()) != before+1 {
			c.T.Fatalf("got %v with %d sets, after %d", err, len(c.Sets()), before)
		}
		said := err.Error() + strings.Join(failure.Steps(err), " ")
		if errors.Is(err, volumes.ErrRefused) || strings.Contains(said, "nothing was changed") || !strings.Contains(said, "of the old volumes") {
			c.T.Errorf("got %s, of kind %v", said, failure.Kind(err))
		}
	})
}
