package cloud_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"

	"github.com/lifeboat/lifeboat/internal/cloud"
)

func TestExpiry(t *testing.T) {
	soon := time.Now().Add(10 * time.Minute).Truncate(time.Second)
	later := soon.Add(time.Hour)
	until := func(source string, end time.Time) aws.Credentials {
		return aws.Credentials{AccessKeyID: "a", Source: source, CanExpire: true, Expires: end}
	}
	session := aws.Credentials{AccessKeyID: "a", SessionToken: "t", Source: config.CredentialsSourceName}
	for name, c := range map[string]struct {
		given    []aws.Credentials
		exported time.Time
		want     cloud.Expiry
		fails    bool
	}{
		"exported, ending soon":       {given: []aws.Credentials{session}, exported: soon, want: cloud.Expiry{At: soon, Certain: true}},
		"exported, ending later":      {given: []aws.Credentials{session}, exported: later},
		"a leftover variable":         {given: []aws.Credentials{{AccessKeyID: "a", Source: config.CredentialsSourceName}}, exported: soon},
		"a role that renews":          {given: []aws.Credentials{until("role", soon), until("role", soon.Add(time.Minute))}},
		"a login that is over":        {given: []aws.Credentials{until("sso", soon)}, fails: true},
		"a program that renews":       {given: []aws.Credentials{until(processcreds.ProviderName, soon), until(processcreds.ProviderName, later)}},
		"a program that keeps a copy": {given: []aws.Credentials{until(processcreds.ProviderName, soon), until(processcreds.ProviderName, soon)}, want: cloud.Expiry{At: soon}},
	} {
		t.Setenv("AWS_CREDENTIAL_EXPIRATION", c.exported.Format(time.RFC3339))
		provider := aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			if len(c.given) == 0 {
				return aws.Credentials{}, errors.New("log in again")
			}
			next := c.given[0]
			c.given = c.given[1:]
			return next, nil
		})
		got, err := cloud.ExpiresWithin(t.Context(), aws.Config{Credentials: aws.NewCredentialsCache(provider)}, 45*time.Minute)
		if !got.At.Equal(c.want.At) || got.Certain != c.want.Certain || (err != nil) != c.fails {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
}
