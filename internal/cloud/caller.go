package cloud

import (
	"context"
	"fmt"
	"os"
	"os/user"
	"strings"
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

// Emulated reports whether a Caller is in one of the example accounts that
// emulators of AWS use, lifeboat's sandbox among them.
func Emulated(caller string) bool {
	return strings.Contains(caller, "::123456789012:") || strings.Contains(caller, "::000000000000:")
}
