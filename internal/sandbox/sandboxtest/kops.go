package sandboxtest

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/lifeboat/lifeboat/internal/sandbox"
)

// Kops runs the words that follow "kops" on a command line, as lifeboat-sandbox kops does.
func (c *Cluster) Kops(ctx context.Context, args ...string) (string, error) {
	var k sandbox.KopsCommand
	flags := pflag.NewFlagSet("kops", pflag.ContinueOnError)
	k.Register(flags)
	if err := flags.Parse(args); err != nil {
		return "", err
	}
	if err := k.Complete(flags.Args()); err != nil {
		return "", err
	}
	return c.RunKops(ctx, k)
}
