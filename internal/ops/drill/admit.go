package drill

import (
	"context"
	"errors"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/kube/apiserver"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/restore"
)

// admit refuses a live drill unless the cluster is healthy and could be restored. It changes nothing.
func (d *drill) admit(ctx context.Context, probe *health.Probe) error {
	progress.Of(d.cluster, "admit").Say("checking that the cluster is healthy and could be restored")
	options := d.options.Restore
	options.Set = ""
	checks, err := restore.Preflight(ctx, d.cluster, options)
	if err != nil {
		return err
	}
	for _, result := range append(probe.Check(ctx, health.Expectation{ReadOnly: true}), reach(ctx, probe)) {
		// The first canary is the write, and there is no set yet to take a UID from.
		if result.ID != check.APIWrite && result.ID != check.SystemUID {
			d.Checks = append(d.Checks, Check{phaseHealth, result})
		}
	}
	d.adopt(phasePreflight, checks)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if failures := check.Failures(d.Results("")); len(failures) > 0 {
		return failure.Refused("a live drill needs a healthy cluster and a passing preflight (%s), and nothing was changed: %s",
			ids(failures), failures[0].Detail).
			Next("%s", firstFix(failures))
	}
	return nil
}

// reach fails without the Kubernetes API, which verification could do without but the canaries cannot.
func reach(ctx context.Context, probe *health.Probe) check.Result {
	api, err := probe.API()
	if err == nil {
		_, err = api.ConfigMap(ctx, canaryNamespace, firstCanary)
	}
	if err != nil && !errors.Is(err, apiserver.ErrNotFound) {
		return check.Failed(checkCanaryAccess, "the canaries need the Kubernetes API: %s", cloud.Brief(err)).
			WithFix("%s", apiserver.ExportHint)
	}
	return check.Passed(checkCanaryAccess, "ConfigMaps in %s can be read through context %s", canaryNamespace, api.Context)
}
