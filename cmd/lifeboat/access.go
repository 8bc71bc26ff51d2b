package main

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/restore"
)

// accessOptions are the flags that say how to reach the running cluster.
type accessOptions struct {
	cloudOnly                     bool
	etcdCACert, etcdCert, etcdKey string
	cmd                           *cobra.Command
}

func (o *accessOptions) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&o.cloudOnly, "cloudonly", false, "look at AWS only, and not at Kubernetes or etcd")
	o.registerEtcd(cmd)
}

func (o *accessOptions) registerEtcd(cmd *cobra.Command) {
	o.cmd = cmd
	flags := cmd.Flags()
	flags.StringSlice("etcd-endpoints", nil, "etcd client `URLS`, with commas ($LIFEBOAT_ETCD_ENDPOINTS, else the masters' addresses)")
	flags.StringVar(&o.etcdCACert, "etcd-cacert", "", "`FILE` of etcd's CA (else the state store's)")
	flags.StringVar(&o.etcdCert, "etcd-cert", "", "`FILE` of an etcd client certificate (else one is minted from the state store's CA)")
	flags.StringVar(&o.etcdKey, "etcd-key", "", "`FILE` of that certificate's key")
	cmd.MarkFlagsRequiredTogether("etcd-cert", "etcd-key")
}

// resolve returns what these flags and the global ones say together.
func (o *accessOptions) resolve(app *app) restore.Access {
	return restore.Access{
		CloudOnly: o.cloudOnly, Kubeconfig: app.kubeconfig, Context: app.kubeContext, Dial: app.dial,
		EtcdEndpoints: o.endpoints(), EtcdCACert: o.etcdCACert, EtcdCert: o.etcdCert, EtcdKey: o.etcdKey,
	}
}

func (o *accessOptions) endpoints() []string {
	if flags := o.cmd.Flags(); flags.Changed("etcd-endpoints") {
		list, _ := flags.GetStringSlice("etcd-endpoints")
		return commaList(strings.Join(list, ","))
	}
	return commaList(os.Getenv("LIFEBOAT_ETCD_ENDPOINTS"))
}
