package main

import (
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/ui/parse"
	"github.com/lifeboat/lifeboat/snapshot"
)

// keepOptions are the --keep-* flags.
type keepOptions struct {
	rules snapshot.Rules
	flags *pflag.FlagSet
}

func (o *keepOptions) register(cmd *cobra.Command) {
	o.flags = cmd.Flags()
	o.flags.Var(countValue(&o.rules.Last), "keep-last", "keep the newest N sets")
	o.flags.Var(countValue(&o.rules.Hourly), "keep-hourly", "keep the last set of each of N hours")
	o.flags.Var(countValue(&o.rules.Daily), "keep-daily", "keep the last set of each of N days (UTC)")
	o.flags.Var(countValue(&o.rules.Weekly), "keep-weekly", "keep the last set of each of N weeks")
	o.flags.Var(countValue(&o.rules.Monthly), "keep-monthly", "keep the last set of each of N months")
	o.flags.Var(parsedValue[time.Duration]{&o.rules.Within, "DURATION", parse.Period, text.Duration}, "keep-within",
		"keep every set that is at most this much older than the newest, such as 36h or 90d")
}

// given returns the rules if any flag was given, even as zero, and otherwise nil.
func (o *keepOptions) given() *snapshot.Rules {
	var rules *snapshot.Rules
	o.flags.Visit(func(flag *pflag.Flag) {
		if strings.HasPrefix(flag.Name, "keep-") {
			rules = &o.rules
		}
	})
	return rules
}
