// Package cloud makes AWS clients that suit a long, careful run: patient
// retries, a deadline on every attempt, and a gate before every change.
package cloud

import (
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ebs"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/rbin"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sts"
)

// Tune returns cfg with lifeboat's retries, deadlines and gate. The clients
// below apply it themselves; tuning once beforehand lets them share connections.
func Tune(cfg aws.Config) aws.Config {
	if _, tuned := cfg.HTTPClient.(*timedClient); tuned {
		return cfg
	}
	cfg.HTTPClient = newTimedClient(cfg.HTTPClient)
	cfg.APIOptions = append(slices.Clone(cfg.APIOptions), addGate)
	if cfg.Retryer == nil {
		cfg.Retryer = newRetryer
	}
	return cfg
}

// newRetryer outlasts a burst of throttling, which the SDK's three attempts
// and shared retry budget do not. AWS_MAX_ATTEMPTS still overrides it.
func newRetryer() aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts = 8
		o.MaxBackoff = 5 * time.Second
		o.RateLimiter = ratelimit.None
		o.Retryables = append(o.Retryables, retry.RetryableErrorCode{Codes: map[string]struct{}{
			"ConcurrentTagAccess":        {},
			"ConditionalRequestConflict": {},
			"ScalingActivityInProgress":  {},
		}})
	})
}

// EC2 returns a tuned EC2 client. Like those of Auto Scaling and EBS, it reports
// a resource that is gone as not found, even if AWS denies the call.
func EC2(cfg aws.Config) *ec2.Client {
	return ec2.NewFromConfig(withSecondLook(Tune(cfg)), ec2.WithAPIOptions(shortenPresignedURL))
}

// AutoScaling returns a tuned Auto Scaling client.
func AutoScaling(cfg aws.Config) *autoscaling.Client {
	return autoscaling.NewFromConfig(withSecondLook(Tune(cfg)))
}

// EBS returns a tuned client of the EBS direct API.
func EBS(cfg aws.Config) *ebs.Client { return ebs.NewFromConfig(withSecondLook(Tune(cfg))) }

// RecycleBin returns a tuned client of the Recycle Bin's rules.
func RecycleBin(cfg aws.Config) *rbin.Client { return rbin.NewFromConfig(Tune(cfg)) }

// IAM returns a tuned IAM client.
func IAM(cfg aws.Config) *iam.Client { return iam.NewFromConfig(Tune(cfg)) }

// STS returns a tuned STS client.
func STS(cfg aws.Config) *sts.Client { return sts.NewFromConfig(Tune(cfg)) }

// S3 returns a tuned S3 client. A custom endpoint gets path-style requests,
// which no environment variable can ask for.
func S3(cfg aws.Config) *s3.Client {
	return s3.NewFromConfig(Tune(cfg), func(o *s3.Options) {
		o.UsePathStyle = o.BaseEndpoint != nil
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	})
}
