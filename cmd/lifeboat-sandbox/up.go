package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/engine/etcd"
)

// startTimeout is how long a new cluster has to become healthy.
const startTimeout = 3 * time.Minute

func newUp(h *home) *cobra.Command {
	o := &upOptions{}
	cmd := &cobra.Command{
		Use:   "up",
		Short: "Start a cluster and keep it up until Ctrl-C or down",
		Long: `Start a cluster and keep it up until Ctrl-C or 'lifeboat-sandbox down'.

Once it serves, this prints the variables that point lifeboat, kubectl and the
AWS CLI at it, and writes them to the file env in --dir. Nothing is kept after
it ends.`,
		Example: `  lifeboat-sandbox up
  lifeboat-sandbox up --masters 5 --zones 2 --etcd main,events,cilium --kms
  lifeboat-sandbox up --kops 1.25.4 --unkind 0.1 --latency 100ms --seed 7`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return up(cmd, h, o) },
	}
	o.register(cmd)
	return cmd
}

func up(cmd *cobra.Command, h *home, o *upOptions) error {
	options, err := o.sandboxOptions()
	if err != nil {
		return usageError{err}
	}
	// Whoever asked for down is answered last, when everything has been cleared away.
	control := newControl()
	defer control.finish()
	release, err := h.claim()
	if err != nil {
		return err
	}
	defer release()
	if err := os.Mkdir(h.path(etcdDir), 0o700); err != nil {
		return err
	}
	if options.Engine, err = etcd.New(h.path(etcdDir)); err != nil {
		return err
	}
	s, err := sandbox.New(options)
	if err != nil {
		return err
	}
	defer s.Close()

	if options.APIServer != "" {
		cmd.PrintErrf("Starting %s; --stand-in is quicker.\n", options.APIServer)
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), startTimeout)
	defer cancel()
	cluster, err := s.AddCluster(ctx, o.spec)
	if err != nil {
		return fmt.Errorf("starting the cluster: %w", err)
	}
	cluster.SetBoot(o.boot)
	cluster.SetWriteLoad(o.writeLoad)
	if o.backups > 0 {
		if err := cluster.BackUpEvery(ctx, o.backups); err != nil {
			return err
		}
	}
	if err := control.serve(h, cluster); err != nil {
		return err
	}
	if err := announce(cmd, h, cluster); err != nil {
		return err
	}
	select {
	case <-cmd.Context().Done():
	case <-control.stopping.Done():
	}
	return nil
}

func announce(cmd *cobra.Command, h *home, cluster *sandbox.Cluster) error {
	if err := h.write(kubeconfigFile, cluster.Kubeconfig()); err != nil {
		return err
	}
	key, err := writeArchiveKey(h)
	if err != nil {
		return err
	}
	script := exports(slices.Concat(cluster.Variables(h.path(kubeconfigFile)), key, []string{dirVariable + "=" + h.dir}))
	if err := h.write(envFile, []byte(script)); err != nil {
		return err
	}
	fmt.Fprint(cmd.OutOrStdout(), script)
	cmd.PrintErrf("\n%s is up. In another terminal, paste the lines above or run:\n  . %s\n", cluster.Name, quote(h.path(envFile)))
	return nil
}

// outranking are the variables that could lead a tool to a real account in spite of those that are exported.
var outranking = []string{
	"AWS_PROFILE AWS_DEFAULT_PROFILE AWS_SESSION_TOKEN AWS_DEFAULT_REGION",
	"AWS_IGNORE_CONFIGURED_ENDPOINT_URLS AWS_ENDPOINT_URL_AUTO_SCALING",
	"AWS_ENDPOINT_URL_EC2 AWS_ENDPOINT_URL_EBS AWS_ENDPOINT_URL_S3",
	"AWS_ENDPOINT_URL_IAM AWS_ENDPOINT_URL_STS AWS_ENDPOINT_URL_ROUTE_53",
}

// exports returns a POSIX shell script that sets NAME=value variables.
func exports(variables []string) string {
	var script strings.Builder
	for _, names := range outranking {
		fmt.Fprintln(&script, "unset", names)
	}
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		fmt.Fprintf(&script, "export %s=%s\n", name, quote(value))
	}
	return script.String()
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
