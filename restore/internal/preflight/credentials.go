package preflight

import (
	"context"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/text"
)

// runTime is how long the credentials of a restore have to last.
const runTime = 45 * time.Minute

// credentials has a result only if the caller's might end while the masters are down.
func (s Subject) credentials(ctx context.Context) []check.Result {
	const renew = "Get new credentials that last an hour or more, or use a profile that renews them (--profile)."
	if s.OnlyAsks || s.Cluster.AWS.Credentials == nil {
		return nil
	}
	expiry, err := cloud.ExpiresWithin(ctx, s.Cluster.AWS, runTime)
	left := text.Duration(max(time.Until(expiry.At), 0))
	switch {
	case err != nil:
		return []check.Result{check.Failed(check.Credentials, "the AWS credentials expire soon, and were not renewed: %s", cloud.Brief(err)).WithFix(renew)}
	case expiry.At.IsZero():
		return nil
	case expiry.Certain:
		return []check.Result{check.Failed(check.Credentials,
			"the AWS credentials expire in %s and cannot be renewed, so the run could stop with the masters down", left).WithFix(renew)}
	}
	return []check.Result{check.Warned(check.Credentials,
		"the AWS credentials expire in %s, and credential_process gives no newer ones yet", left).WithFix(renew)}
}
