package health_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/volumes"
)

func TestAwait(t *testing.T) {
	broken := errors.New("broken")
	for name, c := range map[string]struct {
		// script has a letter for each round, and its last one repeats: pass, warn, fail, error or cancel.
		script string
		wait   time.Duration
		rounds int
		err    error
	}{
		"no wait looks once":             {"p", 0, 1, nil},
		"no wait fails at once":          {"fp", 0, 1, volumes.ErrUnhealthy},
		"three in a row":                 {"w", time.Hour, 3, nil},
		"a failure starts the count":     {"ppfppfp", time.Hour, 9, nil},
		"a streak may outlast the wait":  {"ffp", 2 * time.Second, 5, nil},
		"but not a broken one":           {"ffppfp", 2 * time.Second, 5, volumes.ErrUnhealthy},
		"polling slows down":             {"f", 20 * time.Minute, 110, volumes.ErrUnhealthy},
		"an error ends it":               {"fe", time.Hour, 2, broken},
		"an interruption is not illness": {"c", 0, 1, context.Canceled},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				rounds, said, started := 0, "", time.Now()
				step := progress.Of(volumes.Cluster{Progress: func(e volumes.Event) { said += e.Message }}, "verify")
				_, err := health.Await(ctx, c.wait, step, func(context.Context) ([]check.Result, error) {
					rounds++
					switch c.script[min(rounds, len(c.script))-1] {
					case 'p':
						return []check.Result{check.Passed("api", "up")}, nil
					case 'w':
						return []check.Result{check.Warned("api", "slow"), check.Skip("etcd", "shut")}, nil
					case 'e':
						return nil, broken
					case 'c':
						cancel()
					}
					return []check.Result{check.Failed("api", "the API is down")}, nil
				})
				if !errors.Is(err, c.err) || rounds != c.rounds {
					t.Errorf("error %v after %d rounds, want %v after %d", err, rounds, c.err, c.rounds)
				}
				if errors.Is(err, volumes.ErrUnhealthy) && (!strings.Contains(err.Error(), "the API is down") || time.Since(started) < c.wait) {
					t.Errorf("after %s: %v", time.Since(started), err)
				}
				if c.wait > 0 && c.script[0] == 'f' && (strings.Count(said, "11 minutes") != 1 || !strings.Contains(said, "the API is down")) {
					t.Errorf("it said %q", said)
				}
			})
		})
	}
}

func TestAwaitLooksSoonAfterProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const healthyAfter = 10*time.Minute + 20*time.Second
		started, down := time.Now(), check.Failed("api", "down")
		_, err := health.Await(t.Context(), time.Hour, progress.Of(volumes.Cluster{}, "verify"), func(context.Context) ([]check.Result, error) {
			switch waited := time.Since(started); {
			case waited < 10*time.Minute:
				return []check.Result{down, down}, nil
			case waited < healthyAfter:
				return []check.Result{down}, nil
			}
			return nil, nil
		})
		if late := time.Since(started) - healthyAfter; err != nil || late > 4*time.Second {
			t.Errorf("verified %s late: %v", late, err)
		}
	})
}
