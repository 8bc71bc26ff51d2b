package main

import (
	"errors"
	"fmt"
	"os/exec"
	"time"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

type upOptions struct {
	spec      sandbox.Spec
	boot      sandbox.Boot
	aws       fakeaws.Settings
	unkind    float64
	backups   time.Duration
	writeLoad bool
	standIn   bool
}

func (o *upOptions) register(cmd *cobra.Command) {
	f, spec := cmd.Flags(), &o.spec
	f.SortFlags = false
	f.StringVar(&spec.Name, "name", sandbox.DefaultName, "the cluster's name")
	f.IntVar(&spec.Masters, "masters", 3, "1, 3 or 5")
	f.IntVar(&spec.Zones, "zones", 0, "zones to spread them over (default one each)")
	f.IntVar(&spec.Workers, "workers", 2, "size of the worker group")
	f.StringSliceVar(&spec.Etcd, "etcd", []string{"main", "events"}, "etcd clusters; add cilium or leases")
	f.StringVar((*string)(&spec.Kops), "kops", string(sandbox.KopsControlPlane), "kops version to imitate, from 1.9.0")
	f.StringVar(&spec.EtcdVersion, "etcd-version", "", "etcd version to record (default by --kops)")
	f.StringVar((*string)(&spec.Launcher), "launcher", "", "template, configuration or mixed")
	f.StringVar(&spec.VolumeType, "volume-type", "", "gp2, gp3, io1 or io2 (default by --kops)")
	f.Int32Var(&spec.Iops, "iops", 0, "the volumes' IOPS (default by type)")
	f.BoolVar(&spec.KMS, "kms", false, "encrypt with a customer-managed key")
	f.StringToStringVar(&spec.Tags, "tag", nil, "extra tags, as KEY=VALUE")
	f.BoolVar(&spec.FillTags, "fill-tags", false, "add tags until each volume has 50")
	f.DurationVar(&o.boot.Delay, "boot-time", time.Second, "from a master's launch until it mounts")
	f.DurationVar(&o.boot.Ready, "ready-time", 0, "from a master's launch until it is Ready")
	f.DurationVar(&o.aws.ShutdownTime, "shutdown-time", time.Second, "how long an instance takes to shut down")
	f.DurationVar(&o.backups, "backup-interval", 15*time.Minute, "how often etcd-manager makes a backup of its own; 0 for never")
	f.BoolVar(&o.writeLoad, "write-load", false, "write between one snapshot and the next")
	f.BoolVar(&o.standIn, "stand-in", false, "do not run the kube-apiserver on PATH")
	f.Uint64Var(&o.aws.Seed, "seed", 1, "seed for ids, toss-ups and unkindness")
	f.Float64Var(&o.unkind, "unkind", 0, "chance, 0 to 1, of each AWS misbehaviour")
	f.DurationVar(&o.aws.Unkindness.Latency, "latency", 0, "added to every AWS call")
}

// sandboxOptions checks the flags, settles the spec, and returns everything but the engine.
func (o *upOptions) sandboxOptions() (sandbox.Options, error) {
	options := sandbox.Options{AWS: o.aws}
	switch {
	case !(o.unkind >= 0 && o.unkind <= 1):
		return options, fmt.Errorf("--unkind is a chance from 0 to 1, such as 0.1, not %v", o.unkind)
	case min(o.backups, o.boot.Delay, o.boot.Ready, o.aws.ShutdownTime, o.aws.Unkindness.Latency) < 0:
		return options, errors.New("a time cannot be negative")
	case o.spec.Masters == 0 || o.spec.Workers < 0:
		return options, errors.New("a cluster has 1, 3 or 5 masters, and 0 or more workers")
	}
	// On the command line 0 means none; in a spec or settings it means the default.
	if o.spec.Workers == 0 {
		o.spec.Workers = -1
	}
	if o.aws.ShutdownTime == 0 {
		options.AWS.ShutdownTime = -1
	}
	u := &options.AWS.Unkindness
	for _, rate := range []*float64{&u.Throttle, &u.LostReply, &u.StaleRead, &u.EmptyPage, &u.Shuffle, &u.TagConflict, &u.S3Conflict} {
		*rate = o.unkind
	}
	options.AWS.NoLog = true
	if program, err := exec.LookPath("kube-apiserver"); err == nil && !o.standIn {
		options.APIServer = program
	}
	return options, o.spec.Check()
}
