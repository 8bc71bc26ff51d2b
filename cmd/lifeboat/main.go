// Lifeboat backs up and restores the etcd EBS volumes of kops clusters on AWS.
//
// Each command has a file of its own, which holds a constructor, an options
// struct and a run function: flags in, a library call, rendering out. The
// command list is in root.go, and exit.go turns errors into messages and exit
// codes.
package main

import (
	"context"
	"io"
	"os"
)

func main() { os.Exit(run(os.Args[1:], os.Stdout, os.Stderr)) }

// run carries out one command line, and returns the exit code.
func run(args []string, stdout, stderr io.Writer) int {
	app := newApp(stdout, stderr)
	ctx, stop := app.watchSignals(context.Background())
	defer stop()
	root := newRootCommand(app)
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !app.started {
		app.output, err = outputIn(args), usageError(cmd, err)
	}
	return app.finish(ctx, err)
}
