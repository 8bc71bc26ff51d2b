package failure_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"testing"

	"github.com/lifeboat/lifeboat/internal/failure"
)

func TestTheOutermostKindWinsAndTheCauseStays(t *testing.T) {
	inner := failure.Refused("no: %w", &fs.PathError{Err: context.Canceled}).Next("Fix it.")
	for _, test := range []struct {
		err   error
		kind  error
		steps []string
	}{
		{fmt.Errorf("while: %w", inner), failure.ErrRefused, []string{"Fix it."}},
		{failure.New("while: %w", inner), failure.ErrRefused, []string{"Fix it."}},
		{failure.New("in mid-outage: %w", inner).Next("Resume."), nil, []string{"Fix it.", "Resume."}},
		{failure.Unhealthy("afterwards: %w", inner), failure.ErrUnhealthy, []string{"Fix it."}},
	} {
		var path *fs.PathError
		if !errors.Is(failure.Kind(test.err), test.kind) || !slices.Equal(failure.Steps(test.err), test.steps) {
			t.Errorf("%v: kind %v, steps %v", test.err, failure.Kind(test.err), failure.Steps(test.err))
		}
		if !errors.Is(test.err, context.Canceled) || !errors.As(test.err, &path) {
			t.Errorf("%v hides its cause", test.err)
		}
	}
}
