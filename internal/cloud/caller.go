package cloud

import (
	"context"
	"fmt"
	"os"
	"os/user"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"
)

// Caller describes who is running, for locks and records: the local user and
// host, and the AWS identity if STS answers promptly.
func Caller(ctx context.Context, cfg aws.Config) string {
	name := "unknown"
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	if host, err := os.Hostname(); err == nil {
		name += "@" + host
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	identity, err := STS(cfg).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil {
		return name
	}
	return fmt.Sprintf("%s (%s)", name, aws.ToString(identity.Arn))
}
