package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/smithy-go/middleware"
	"golang.org/x/term"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/ui/parse"
	"github.com/lifeboat/lifeboat/volumes"
)

// anyRegion serves to get credentials and to read the state store while the
// cluster's own region is not known.
const anyRegion = "us-east-1"

// cluster returns the cluster that the global flags name, with credentials
// that could be had and a region.
func (a *app) cluster(ctx context.Context) (volumes.Cluster, error) {
	name, err := a.clusterName()
	if err != nil {
		return volumes.Cluster{}, err
	}
	return a.connect(ctx, name)
}

// clusterName returns the name of the cluster without calling AWS.
func (a *app) clusterName() (string, error) {
	if a.name == "" {
		return "", failure.Usage("no cluster is named").Next("Pass --name, or set KOPS_CLUSTER_NAME.")
	}
	name, err := parse.Cluster(a.name)
	if err != nil {
		return "", failure.Usage("%w", err).Next("Check --name and KOPS_CLUSTER_NAME; `kops get clusters` lists the names.")
	}
	return name, nil
}

// connect is cluster for any name, or for none when the command is about a whole region.
func (a *app) connect(ctx context.Context, name string) (volumes.Cluster, error) {
	for _, url := range []string{a.state, a.store} {
		if _, err := store.Parse(url); url != "" && err != nil {
			return volumes.Cluster{}, err
		}
	}
	cfg, err := a.awsConfig(ctx)
	if err == nil && cfg.Region == "" {
		cfg.Region, err = a.specRegion(ctx, name, cfg)
	}
	if err == nil {
		err = kops.CheckStore(ctx, a.state, name, a.store, cfg)
	}
	return volumes.Cluster{Name: name, AWS: cfg, State: a.state, Store: a.store, Progress: a.event}, err
}

// awsConfig gets the credentials at once, so that their absence is reported
// once and not by each of many calls. Its Region is empty if none is configured.
func (a *app) awsConfig(ctx context.Context) (aws.Config, error) {
	cfg, err := a.loadConfig(ctx, a.region)
	region := cfg.Region
	if err == nil && region == "" {
		cfg, err = a.loadConfig(ctx, anyRegion)
	}
	if err != nil {
		return cfg, failure.New("cannot read the AWS configuration: %w", err).
			Next("Check --profile, AWS_PROFILE and ~/.aws/config; `aws configure list-profiles` lists the profiles.")
	}
	if cfg.Region = ""; region != "" {
		if cfg.Region, err = parse.Region(region); err != nil {
			return cfg, failure.Usage("%w", err).Next("Pass --region, or fix AWS_REGION or the profile.")
		}
	}
	if _, err := cfg.Credentials.Retrieve(ctx); err != nil {
		// The cause stays out of the chain: its advice would be about AWS's endpoints.
		return cfg, failure.New("no usable AWS credentials (%s)", cloud.Brief(err)).
			Next("Log in (`aws sso login`), or name a profile with --profile, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.")
	}
	return cloud.Tune(cfg), nil
}

func (a *app) loadConfig(ctx context.Context, region string) (aws.Config, error) {
	if a.aws != nil {
		return *a.aws, nil
	}
	return config.LoadDefaultConfig(ctx,
		config.WithRegion(region),
		config.WithSharedConfigProfile(a.profile),
		config.WithLogger(sdkLogger),
		config.WithAPIOptions([]func(*middleware.Stack) error{logCalls}),
		config.WithAssumeRoleCredentialOptions(func(o *stscreds.AssumeRoleOptions) {
			// The SDK's 15 minutes would end in mid-restore, at a second MFA prompt. Every role allows an hour.
			o.TokenProvider, o.Duration = a.askMFACode, cmp.Or(o.Duration, time.Hour)
		}))
}

// askMFACode asks on stderr, where the SDK's own prompt would spoil the JSON on stdout.
func (a *app) askMFACode() (code string, err error) {
	// A completion never starts, and has no way to ask.
	if !a.started || !term.IsTerminal(int(os.Stdin.Fd())) {
		return "", failure.New("the profile needs an MFA code, and there is no terminal to ask for one")
	}
	a.clearProgress()
	fmt.Fprint(a.stderr, "MFA code: ")
	_, err = fmt.Fscanln(os.Stdin, &code)
	return code, err
}

func (a *app) specRegion(ctx context.Context, name string, cfg aws.Config) (string, error) {
	const next = "Pass --region, or set AWS_REGION."
	if name == "" || a.state == "" {
		return "", failure.Usage("no AWS region is configured").Next(next)
	}
	state, err := kops.Read(ctx, a.state, name, cfg)
	if cloud.Unauthenticated(err) {
		// The cause stays out of the chain: its advice would be about the credentials alone.
		return "", failure.New("no AWS region is configured, and %s does not accept the credentials: %s", anyRegion, cloud.Brief(err)).
			Next("%s Credentials for GovCloud, China or another partition work only in its own regions. If these are not such, renew them.",
				next)
	}
	if err != nil {
		return "", fmt.Errorf("no AWS region is configured (--region), and the cluster spec cannot tell: %w", err)
	}
	if region := state.Spec.Region(); region != "" {
		return region, nil
	}
	return "", failure.Usage("no AWS region is configured, and the spec of %s names no zone", name).Next(next)
}

// anyRegionConfig returns a way to credentials, for a URL that needs no cluster. It makes no call until it is used.
func (a *app) anyRegionConfig(ctx context.Context) func() (aws.Config, error) {
	return func() (aws.Config, error) {
		cfg, err := a.awsConfig(ctx)
		cfg.Region = cmp.Or(cfg.Region, anyRegion)
		return cfg, err
	}
}

// view opens the named cluster, for a command that looks at it once.
func (a *app) view(ctx context.Context) (*open.View, error) {
	cluster, err := a.cluster(ctx)
	if err != nil {
		return nil, err
	}
	return open.ViewOf(cluster), nil
}
