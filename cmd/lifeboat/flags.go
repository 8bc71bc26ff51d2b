package main

import (
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lifeboat/lifeboat/internal/typed"
	"github.com/lifeboat/lifeboat/internal/ui"
)

// parsedValue is a flag that is read as people type it.
type parsedValue[T comparable] struct {
	target *T
	kind   string
	parse  func(string) (T, error)
	format func(T) string
}

func (v parsedValue[T]) Type() string { return v.kind }

func (v parsedValue[T]) String() string {
	var zero T
	if *v.target == zero {
		return ""
	}
	return v.format(*v.target)
}

func (v parsedValue[T]) Set(text string) (err error) {
	*v.target, err = v.parse(text)
	return err
}

// durationValue returns a flag for 90s, 1d12h or 2w, which starts as initial.
func durationValue(target *time.Duration, initial time.Duration) pflag.Value {
	*target = initial
	return parsedValue[time.Duration]{target, "DURATION", typed.Duration, ui.Duration}
}

func timeValue(target *time.Time) pflag.Value {
	parse := func(text string) (time.Time, error) { return typed.Time(text, time.Now()) }
	return parsedValue[time.Time]{target, "TIME", parse, ui.Time}
}

func regionValue(target *string) pflag.Value {
	return parsedValue[string]{target, "REGION", typed.Region, func(region string) string { return region }}
}

// addYesFlag adds --yes to a command that is a preview without it. The action
// completes "..., instead of showing a preview".
func addYesFlag(cmd *cobra.Command, yes *bool, action string) {
	cmd.Flags().BoolVarP(yes, "yes", "y", false, action+", instead of showing a preview")
}

func addBeforeFlag(cmd *cobra.Command, before *time.Time) {
	cmd.Flags().Var(timeValue(before), "before", `make "latest" the last set before this time, such as 2026-01-02T15:04Z or "2h ago"`)
}

// addSkipCheckFlag adds --skip-check, which completes to ids.
func addSkipCheckFlag(cmd *cobra.Command, waivers *[]string, ids []string) {
	cmd.Flags().StringSliceVar(waivers, "skip-check", nil, "waive the failure of a check, by `ID` or ID:RESOURCE; may be repeated")
	_ = cmd.RegisterFlagCompletionFunc("skip-check", cobra.FixedCompletions(ids, cobra.ShellCompDirectiveNoFileComp))
}
