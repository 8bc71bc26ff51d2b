package main

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/ui/parse"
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
	return parsedValue[time.Duration]{target, "DURATION", parse.Duration, text.Duration}
}

// limitValue is a duration flag that is off unless given. It refuses zero, which
// would turn the limit off where the operator meant the strictest one.
func limitValue(target *time.Duration) pflag.Value { return nonZeroValue(target, parse.Duration) }

// lockValue is a limitValue in which 6m might mean months, and so is refused.
func lockValue(target *time.Duration) pflag.Value { return nonZeroValue(target, parse.Period) }

func nonZeroValue(target *time.Duration, parse func(string) (time.Duration, error)) pflag.Value {
	read := func(value string) (time.Duration, error) {
		limit, err := parse(value)
		if err == nil && limit == 0 {
			err = errors.New("nothing fits a limit of zero; give a longer one, or leave the flag out")
		}
		return limit, err
	}
	return parsedValue[time.Duration]{target, "DURATION", read, text.Duration}
}

func timeValue(target *time.Time) pflag.Value {
	read := func(value string) (time.Time, error) { return parse.Time(value, time.Now()) }
	return parsedValue[time.Time]{target, "TIME", read, text.Time}
}

func regionValue(target *string) pflag.Value {
	return parsedValue[string]{target, "REGION", parse.Region, func(region string) string { return region }}
}

func countValue(target *int) pflag.Value {
	return parsedValue[int]{target, "N", parse.Count, strconv.Itoa}
}

// parsedList is a flag that may be repeated, or hold several values with commas.
type parsedList struct {
	target *[]string
	kind   string
	parse  func(string) (string, error)
}

func listValue(target *[]string, kind string, parse func(string) (string, error)) pflag.Value {
	return parsedList{target, kind, parse}
}

func (l parsedList) Type() string   { return l.kind }
func (l parsedList) String() string { return strings.Join(*l.target, ",") }

func (l parsedList) Set(text string) error {
	for item := range strings.SplitSeq(text, ",") {
		value, err := l.parse(item)
		if err != nil {
			return err
		}
		if !slices.Contains(*l.target, value) {
			*l.target = append(*l.target, value)
		}
	}
	return nil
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

// watchedValue is a flag that also tells what was typed for it.
type watchedValue struct {
	pflag.Value
	typed func(string)
}

func (v watchedValue) Set(text string) error {
	v.typed(text)
	return v.Value.Set(text)
}

// addRebuildFlag adds --rebuild, which stays nil unless it is given.
func addRebuildFlag(cmd *cobra.Command, rebuild **bool, otherwise string) {
	read := func(text string) (*bool, error) {
		chosen, err := strconv.ParseBool(text)
		return &chosen, err
	}
	format := func(chosen *bool) string { return strconv.FormatBool(*chosen) }
	usage := "build fresh volumes, so that the workers can stay (default wherever workers run); with =false, " + otherwise
	cmd.Flags().VarPF(parsedValue[*bool]{rebuild, "bool", read, format}, "rebuild", "", usage).NoOptDefVal = "true"
}
