package main

import (
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lifeboat/lifeboat/internal/store"
)

// snapshotDefaults are the flags of the default job, each with its value.
var snapshotDefaults = [][]string{{"--keep-hourly", "24"}, {"--keep-daily", "14"}, {"--keep-weekly", "8"}}

// sharedWithCheck are the flags that the default check takes over from the snapshot. The
// heartbeat is not among them: the check's would hide that the snapshot's has stopped.
var sharedWithCheck = []string{"all-clusters", "exclude", "metrics-file", "pushgateway"}

// defaultFlags returns the defaults that the job, which cmd has parsed, does not replace.
func (o jobOptions) defaultFlags(cmd *cobra.Command) []string {
	var flags []string
	for _, flag := range snapshotDefaults {
		if cmd.Name() == "snapshot" && !cmd.Flags().Changed(strings.TrimPrefix(flag[0], "--")) {
			flags = append(flags, flag...)
		}
	}
	if o.metricsFile != "" && !reports(cmd) {
		flags = append(flags, "--metrics-file="+o.metricsFile)
	}
	return flags
}

func reports(cmd *cobra.Command) bool {
	return cmd.Flags().Changed("metrics-file") || cmd.Flags().Changed("pushgateway")
}

// maxAgeFor returns the age that lets one run of a job be missed, and the next take an hour.
func maxAgeFor(every time.Duration) time.Duration { return 2*every + time.Hour }

// checkOf returns the command line that checks what a snapshot job makes, with flags of its own.
func checkOf(snapshot *cobra.Command, flags ...string) []string {
	args := append([]string{"check"}, flags...)
	for _, name := range sharedWithCheck {
		if snapshot.Flags().Changed(name) {
			args = append(args, "--"+name+"="+flagText(snapshot, name))
		}
	}
	return args
}

// storeEnvironment returns the variables, as they are set here, without which a job could not use the stores.
func storeEnvironment() map[string]string {
	env := map[string]string{}
	for _, name := range []string{store.ACLVariable, store.EncryptionVariable, store.EndpointVariable, store.RegionVariable} {
		if value := strings.TrimSpace(os.Getenv(name)); value != "" {
			env[name] = value
		}
	}
	return env
}

func warnAboutJob(app *app, cmd *cobra.Command, every time.Duration) {
	const month = 730 * time.Hour
	reads := flagText(cmd, "deep") == "true" || flagText(cmd, "archive-to") != ""
	cmd.Flags().Visit(func(flag *pflag.Flag) { reads = reads || strings.HasPrefix(flag.Name, "keep-") }) // Pruning validates.
	if reads && every > 0 {
		app.say("generate", "the job reads every member's data %d times a month. AWS bills about $0.006 for each GiB, "+
			"plus $0.045 through a NAT gateway or $0.09 to outside AWS; each run says how much it read", month/every)
	}
}
