package cloud

import (
	"cmp"
	"context"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
)

// Expiry says when credentials stop working.
type Expiry struct {
	// At is zero if they do not end within the time that was asked about, or do not say.
	At time.Time
	// Certain is false if new ones may be available by then.
	Certain bool
}

// ExpiresWithin reports whether cfg's credentials end within d and are not
// renewed by themselves. Those that can be are renewed now, so that an MFA code
// is asked for, or a login found to be over, at a time when that does no harm.
func ExpiresWithin(ctx context.Context, cfg aws.Config, d time.Duration) (Expiry, error) {
	current, err := cfg.Credentials.Retrieve(ctx)
	if err != nil {
		return Expiry{}, err
	}
	ends := endOf(current)
	switch {
	case ends.IsZero() || time.Until(ends) >= d:
		return Expiry{}, nil
	case !current.CanExpire:
		return Expiry{At: ends, Certain: true}, nil
	}
	if cache, ok := cfg.Credentials.(*aws.CredentialsCache); ok {
		cache.Invalidate()
	}
	renewed, err := cfg.Credentials.Retrieve(ctx)
	if err != nil {
		return Expiry{}, err
	}
	// A program may hand out the same credentials from a cache, and need a person to get new ones.
	if renewed.Source == processcreds.ProviderName && !renewed.Expires.After(ends) {
		return Expiry{At: ends}, nil
	}
	return Expiry{}, nil
}

// endOf also knows the end of keys in the environment, which the AWS CLI and aws-vault export beside them.
func endOf(credentials aws.Credentials) time.Time {
	if credentials.CanExpire {
		return credentials.Expires
	}
	if credentials.Source != config.CredentialsSourceName || credentials.SessionToken == "" {
		return time.Time{}
	}
	text := cmp.Or(os.Getenv("AWS_CREDENTIAL_EXPIRATION"), os.Getenv("AWS_SESSION_EXPIRATION"))
	ends, _ := time.Parse(time.RFC3339, strings.TrimSpace(text)) // What cannot be read tells nothing.
	return ends
}
