// Command lifeboat-sandbox runs a practice kops cluster on this machine: an emulated AWS account whose masters
// run real etcd.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// usageError is a mistake on the command line.
type usageError struct{ error }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	code := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}

// run executes a command line and returns its exit code.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root, parsed := newRoot(), false
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	root.PersistentPreRun = func(*cobra.Command, []string) { parsed = true }
	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		return 130
	case !parsed || errors.As(err, new(usageError)):
		fmt.Fprintf(stderr, "lifeboat-sandbox: %v\nRun '%s --help' for usage.\n", err, cmd.CommandPath())
		return 2
	default:
		fmt.Fprintln(stderr, "lifeboat-sandbox:", err)
		return 1
	}
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "lifeboat-sandbox",
		Short: "Run a practice kops cluster on this machine",
		Long: `Run a practice kops cluster on this machine: an emulated AWS account whose
masters run real etcd. It needs no root, no Docker and no AWS account, and
listens only on loopback.`,
		Example: `  lifeboat-sandbox up           # then paste its output into a second terminal:
  lifeboat-sandbox put greeting hello
  lifeboat snapshot
  lifeboat-sandbox disaster blank-volumes
  lifeboat restore latest --yes
  lifeboat-sandbox get greeting
  lifeboat-sandbox down`,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	h := &home{}
	root.PersistentFlags().StringVar(&h.dir, "dir", defaultDir(), "the sandbox's directory ($"+dirVariable+")")
	root.AddCommand(newUp(h), newLoad(h), newPut(h), newGet(h), newLs(h), newClaim(h), newDisaster(h), newKops(h), newStatus(h), newDown(h))
	return root
}
