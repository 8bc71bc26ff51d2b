package scheduled_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/ops/scheduled"
	"github.com/lifeboat/lifeboat/volumes"
)

func TestClustersTakeTurnsAndNoneStartsAfterTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var names []string
		for i := range 40 {
			names = append(names, fmt.Sprint("c", i))
		}
		ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
		defer cancel()
		began := time.Now()
		outcomes := scheduled.EachCluster(ctx, volumes.Cluster{}, names, func(_ context.Context, c volumes.Cluster) (*string, error) {
			time.Sleep(time.Minute)
			return &c.Name, nil
		})
		for i, o := range outcomes {
			ran := o.Result != nil && *o.Result == names[i] && o.Err == nil
			if o.Cluster != names[i] || ran != (i < 32) || o.Started.Sub(began) != time.Duration(i/16)*time.Minute {
				t.Errorf("%d: %+v", i, o)
			}
		}
		if err := scheduled.ErrOf(outcomes); err == nil || !strings.HasPrefix(err.Error(), "8 of 40 clusters failed:\nc32: not started") {
			t.Errorf("got %v", err)
		}
	})
}

func TestKindOfSeveralFailures(t *testing.T) {
	unhealthy, refused := failure.Unhealthy("old"), failure.Refused("malformed")
	for _, c := range []struct{ first, second, want error }{
		{unhealthy, nil, failure.ErrUnhealthy}, {unhealthy, refused, nil}, {refused, nil, nil},
	} {
		err := scheduled.ErrOf([]scheduled.Outcome[int]{{Err: c.first}, {Err: c.second}})
		if err == nil || !errors.Is(failure.Kind(err), c.want) {
			t.Errorf("%v and %v gave %v of kind %v", c.first, c.second, err, failure.Kind(err))
		}
	}
}
