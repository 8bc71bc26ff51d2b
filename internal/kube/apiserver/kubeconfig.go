// Package apiserver is a small client of the Kubernetes API. It takes its
// settings from a kubeconfig, never prompts, and can ask one master by address.
package apiserver

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/health/dial"
)

// ErrNoContext means that no kubeconfig has a usable context for the cluster,
// and that the operator asked for none.
var ErrNoContext = errors.New("no usable kubeconfig context")

// ExportHint is the next step for a kubeconfig that is missing or not accepted.
const ExportHint = "Run `kops export kubeconfig --admin` for this cluster."

// Options say where the settings are.
type Options struct {
	// Cluster names the context, unless Context does.
	Cluster, Context string
	// Kubeconfig is a file. The default is kubectl's.
	Kubeconfig string
	Dialer     *dial.Dialer
	// NoProxy keeps the environment's proxy out of the way of Dialer.
	NoProxy bool
}

// Open returns a client for the context named after the cluster, and never for
// whichever is current. It makes no connection.
func Open(o Options) (*Client, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules, rules.WarnIfAllMissing = o.Kubeconfig, nil, false
	name, asked := cmp.Or(o.Context, o.Cluster), o.Context != "" || o.Kubeconfig != ""
	unusable := func(err error) error {
		if asked {
			return failure.Usage("cannot use the kubeconfig: %w", err).Next("Check --kubeconfig and --context. %s", ExportHint)
		}
		return fmt.Errorf("%w: %w", ErrNoContext, err)
	}
	file, err := rules.Load()
	if err != nil {
		return nil, unusable(err)
	}
	if file.Contexts[name] == nil && !asked {
		return nil, fmt.Errorf("%w is named %s", ErrNoContext, name)
	} else if file.Contexts[name] == nil {
		known := cmp.Or(strings.Join(slices.Sorted(maps.Keys(file.Contexts)), ", "), "none")
		return nil, failure.Usage("the kubeconfig has no context %q", name).
			Next("Check --context and --kubeconfig. The contexts are: %s.", known)
	}
	file.CurrentContext = name
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, name, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, unusable(fmt.Errorf("context %s: %w", name, err))
	}
	client, err := connect(config, o)
	if err != nil {
		return nil, unusable(fmt.Errorf("context %s: %w", name, err))
	}
	client.Context = name
	client.entry = entry{file.Clusters[file.Contexts[name].Cluster], file.AuthInfos[file.Contexts[name].AuthInfo]}
	return client, nil
}

func connect(config *rest.Config, o Options) (*Client, error) {
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	if err := rest.LoadTLSFiles(config); err != nil {
		return nil, err
	}
	c := &Client{server: server, account: &account{}}
	if err := c.connectDynamic(); err != nil {
		return nil, err
	}
	c.anonymous = len(config.CertData) == 0 && config.BearerToken+config.BearerTokenFile+config.Username == "" &&
		config.ExecProvider == nil && config.AuthProvider == nil
	if config.ExecProvider != nil && config.BearerToken == "" && len(config.CertData) == 0 {
		c.plugin = &plugin{config: config.ExecProvider}
		if c.plugin.cluster, err = rest.ConfigToExecCluster(config); err != nil {
			return nil, err
		}
	}
	if config.AuthProvider != nil {
		config.BearerToken = cmp.Or(config.BearerToken, config.AuthProvider.Config["id-token"])
	}
	config.ExecProvider, config.AuthProvider, config.UserAgent = nil, nil, "lifeboat"
	secure, err := c.secure(config)
	if err != nil {
		return nil, err
	}
	proxy := config.Proxy
	if proxy == nil && !o.NoProxy {
		proxy = http.ProxyFromEnvironment
	}
	// HTTP/1 drops a connection whose request timed out, so none stays stuck on a dead master.
	through := func(dial dial.Func) (http.RoundTripper, error) {
		return rest.HTTPWrappersForConfig(config, &http.Transport{
			DialContext: dial, TLSClientConfig: secure, Proxy: proxy, MaxIdleConnsPerHost: 32, TLSHandshakeTimeout: requestLimit,
		})
	}
	if c.transport, err = through(o.Dialer.DialNamed); err != nil {
		return nil, err
	}
	if server.Scheme == "https" && !config.Insecure {
		c.direct, err = through(o.Dialer.Dial)
	}
	return c, err
}

// secure returns the TLS settings. They name the kubeconfig's server, so that
// they also verify a master that is asked by address.
func (c *Client) secure(config *rest.Config) (*tls.Config, error) {
	secure, err := rest.TLSConfigFor(config)
	if err != nil {
		return nil, err
	}
	if secure == nil {
		secure = &tls.Config{MinVersion: tls.VersionTLS12}
	}
	secure.ServerName = cmp.Or(secure.ServerName, c.server.Hostname())
	if c.plugin != nil {
		secure.GetClientCertificate = c.plugin.certificate
	}
	if pair, err := tls.X509KeyPair(config.CertData, config.KeyData); err == nil {
		c.expires = pair.Leaf.NotAfter
	}
	return secure, nil
}

// account is what the clients of one kubeconfig context share.
type account struct {
	entry  entry
	plugin *plugin
	// anonymous marks a context with no credential, and rejected one whose credential has failed.
	anonymous bool
	rejected  atomic.Bool
	// expires is when the client certificate does, if there is one.
	expires time.Time
	// direct reaches masters by address. It is nil where they could not be verified.
	direct http.RoundTripper
}

// entry is what the kubeconfig says of one context.
type entry struct {
	cluster *api.Cluster
	user    *api.AuthInfo
}

// Anonymous reports whether the context has no credential. `kops update cluster` writes such a context.
func (c *Client) Anonymous() bool { return c.anonymous }

// Usable reports whether nothing is known against the credential.
func (c *Client) Usable() bool {
	return !c.anonymous && !c.rejected.Load() && (c.expires.IsZero() || time.Now().Before(c.expires))
}

// Same reports whether both clients were opened from equal settings.
func (c *Client) Same(other *Client) bool {
	return reflect.DeepEqual(c.entry, other.entry) && c.expires.Equal(other.expires)
}

// Expires returns when the client certificate does, or the zero time if there is none.
func (c *Client) Expires() time.Time { return c.expires }

// At returns a client that asks one master, or nil if the kubeconfig does not
// verify its server: credentials are not sent to an address on trust.
func (c *Client) At(address string, port int) *Client {
	if c.direct == nil {
		return nil
	}
	server := &url.URL{Scheme: "https", Host: net.JoinHostPort(address, strconv.Itoa(port))}
	master := &Client{Context: c.Context, server: server, transport: c.direct, account: c.account}
	if master.connectDynamic() != nil { // The address is not one.
		return nil
	}
	return master
}
