package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	format "github.com/lifeboat/lifeboat/internal/formats/archive"
	"github.com/lifeboat/lifeboat/internal/ops/scheduled"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/source/vault"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/ui"
)

// destinationOptions are the flags that say where archives go, and who can open them.
type destinationOptions struct {
	url        string
	recipients []string
	lock       time.Duration
}

// register adds the flags. urlFlag is the name of the one that takes the place.
func (o *destinationOptions) register(cmd *cobra.Command, urlFlag string) {
	flags := cmd.Flags()
	flags.Var(placeValue(&o.url), urlFlag, "write an archive to this bucket (s3://BUCKET[/PREFIX]) or directory")
	flags.StringSliceVar(&o.recipients, "recipient", nil,
		"encrypt the archive to this age public `KEY`, or to those in a file; may be repeated")
	flags.Var(lockValue(&o.lock), "lock", "let nobody delete the archive for this long, such as 30d; needs a bucket with Object Lock")
	args := cmd.Args
	if args == nil {
		args = arguments()
	}
	cmd.Args = cobra.MatchAll(args, func(*cobra.Command, []string) error {
		switch {
		case o.url == "" && (len(o.recipients) > 0 || o.lock > 0):
			return fmt.Errorf("--recipient and --lock need --%s", urlFlag)
		case o.url != "" && len(o.recipients) == 0:
			return errors.New("an archive needs --recipient, the public key that `age-keygen -o FILE` prints")
		}
		return nil
	})
}

// destination returns nil if no archive is asked for.
func (o destinationOptions) destination() (*vault.Destination, error) {
	if o.url == "" {
		return nil, nil
	}
	recipients, err := format.ParseRecipients(o.recipients)
	return &vault.Destination{URL: o.url, Recipients: recipients, Lock: o.lock}, err
}

// placeValue is a flag for a bucket or a directory of archives, which it holds as a URL.
func placeValue(target *string) parsedValue[string] {
	return parsedValue[string]{target, "URL", parsePlace, func(url string) string { return url }}
}

// fixedPlaceValue is a placeValue for a file that is used elsewhere. There, a
// relative path means nothing, and is more likely a bucket that lacks its s3://.
func fixedPlaceValue(target *string) parsedValue[string] {
	flag := placeValue(target)
	flag.parse = func(value string) (string, error) {
		if value = strings.TrimSpace(value); value != "" && !strings.Contains(value, ":/") && !filepath.IsAbs(value) {
			return "", fmt.Errorf("for a bucket write s3://%s, and for a directory its full path", value)
		}
		return parsePlace(value)
	}
	return flag
}

func parsePlace(value string) (string, error) {
	location, err := vault.ParseURL(value)
	switch {
	case err != nil:
		return "", errors.New("write s3://BUCKET, s3://BUCKET/PREFIX or the path of a directory")
	case location.Path != "" && source.Parse(location.String()).Kind == source.Archive:
		return "", errors.New("that names one archive; leave out its last part, and name the bucket or directory")
	}
	return location.String(), nil
}

type archiveOptions struct {
	destinationOptions
	before time.Time
}

func newArchiveCommand(app *app) *cobra.Command {
	var opts archiveOptions
	cmd := &cobra.Command{
		Use:   "archive SET --to URL --recipient KEY",
		Short: "Write a set and the cluster's keys to one encrypted file",
		Long: `Write an archive: one encrypted file with a set's data and the cluster's spec
and keys. It brings the cluster back when the kops state store, the region or
the whole account is gone. "lifeboat recover" starts from it.

It is encrypted to age public keys, so whoever writes archives cannot read them.
Make a pair with "age-keygen -o FILE", and keep that file outside this account.
Without it the archives are useless.

It goes to URL/CLUSTER/SET.tar.zst.age, beside a small plain index. Nothing is
ever replaced or deleted. For a schedule, use "lifeboat snapshot --archive-to".`,
		Example: `  lifeboat archive latest --to s3://vault --recipient keys.txt --lock 30d
  lifeboat archive pre-upgrade --to /mnt/backups --recipient public-keys.txt`,
		Args:              arguments("SET"),
		ValidArgsFunction: app.completeSets(1),
		RunE:              func(cmd *cobra.Command, args []string) error { return runArchive(cmd.Context(), app, opts, args[0]) },
	}
	cmd.Flags().SortFlags = false
	opts.register(cmd, "to")
	_ = cmd.MarkFlagRequired("to")
	addBeforeFlag(cmd, &opts.before)
	return cmd
}

func runArchive(ctx context.Context, app *app, opts archiveOptions, selector string) error {
	to, err := opts.destination()
	if err != nil {
		return err
	}
	cluster, set, err := app.selectSet(ctx, selector, opts.before)
	if err != nil {
		return err
	}
	written, err := scheduled.Archive(ctx, cluster, set, *to)
	if err == nil {
		app.show(written, func(out *ui.Printer) { printArchive(out, written) })
	}
	return err
}

func printArchive(out *ui.Printer, a *vault.Archive) {
	out.Heading("Set %s of %s is archived", a.Set, a.Cluster)
	out.Command(a.URL)
	out.Gap()
	locked := "no, or this role may not ask"
	if a.Lock != nil {
		locked = lockOf(a)
	}
	opensWith := "the private key of its recipient"
	if n := len(a.Recipients); n > 1 {
		opensWith = fmt.Sprintf("the private key of any of its %d recipients", n)
	}
	out.Fields(
		"Size", text.Bytes(a.Size),
		"Holds", fmt.Sprintf("etcd %s; the cluster's spec and keys", strings.Join(a.EtcdNames(), ", ")),
		"Opens with", opensWith,
		"Locked", locked)
}

// lockOf returns until when an archive is locked, or "".
func lockOf(a *vault.Archive) string {
	if a.Lock == nil {
		return ""
	}
	return fmt.Sprintf("until %s (%s)", text.Time(a.Lock.Until), a.Lock.Mode)
}
