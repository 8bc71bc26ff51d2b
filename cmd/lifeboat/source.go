package main

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/ops/source"
	"github.com/lifeboat/lifeboat/volumes"
)

const (
	readStep   = "read"
	sourceHelp = `In place of SET you can also name one of etcd-manager's own backups, as
etcd-manager:latest, etcd-manager:NAME or its s3:// URL, or the path of an etcd
snapshot file, gzipped or not.`
)

// sourceOptions say how a command's SET arguments are opened.
type sourceOptions struct {
	etcd   string
	before time.Time
}

func (o *sourceOptions) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.etcd, "etcd", "main", "`NAME` of the etcd cluster to read: main, events, cilium or leases")
	addBeforeFlag(cmd, &o.before)
}

func (o sourceOptions) etcdName() string { return strings.ToLower(strings.TrimSpace(o.etcd)) }

// ref returns the source that an argument and the flags name.
func (o sourceOptions) ref(argument string) source.Ref {
	ref := source.Parse(argument)
	ref.Before = o.before
	return ref
}

func (a *app) opener(ctx context.Context) source.Opener {
	return source.Opener{
		Cluster: sync.OnceValues(func() (volumes.Cluster, error) { return a.cluster(ctx) }),
		AWS: func() (aws.Config, error) {
			cfg, err := a.awsConfig(ctx)
			cfg.Region = cmp.Or(cfg.Region, anyRegion)
			return cfg, err
		},
		Progress: a.event,
	}
}
