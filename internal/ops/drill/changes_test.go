package drill_test

import (
	"strings"
	"testing"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/ops/drill"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

func TestRehearsalFailsWhereARestoreWouldBeDenied(t *testing.T) {
	for name, test := range map[string]struct{ action, key, id, says string }{
		"the group update":     {"UpdateAutoScalingGroup", "", "permissions", "cannot update group"},
		"lifeboat's store":     {"PutObject", "lifeboat/", "store", "could not keep its lock and journal"},
		"the kops state store": {"PutObject", "/backups/etcd/", "permissions", "--fix-control-files could not"},
	} {
		t.Run(name, func(t *testing.T) {
			modelled(t, sandbox.Spec{Masters: 1}, func(_ *testing.T, s *scene) {
				s.Take()
				s.Account.Inject(fakeaws.Fault{Action: test.action, Code: "AccessDenied", Match: func(c fakeaws.Call) bool {
					return strings.Contains(c.Params["Key"], test.key)
				}})
				s.wantCheck(s.drill(drill.Failed), test.id, check.Fail, test.says)
			})
		})
	}
}
