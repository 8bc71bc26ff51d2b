// Package health judges a running cluster in three layers: what AWS says of its
// volumes and masters, what the Kubernetes API says, and what each etcd member says.
package health

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/health/dial"
	"github.com/lifeboat/lifeboat/internal/health/etcd"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/kube/apiserver"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/volumes"
)

// awsLimit bounds a look at AWS, retries included.
const awsLimit = 30 * time.Second

// Access says how to reach the cluster's API and etcd.
type Access struct {
	// CloudOnly stops after the AWS layer.
	CloudOnly bool
	// Kubeconfig defaults to kubectl's, and Context to the cluster's name.
	Kubeconfig, Context string
	// EtcdEndpoints default to the masters' addresses on kops's ports.
	EtcdEndpoints []string
	// These name PEM files. What they do not give comes from the state store.
	EtcdCACert, EtcdCert, EtcdKey string
	// Dial, when set, makes every connection to the API and etcd.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// Probe looks at one cluster, again and again, over connections that it keeps.
type Probe struct {
	cluster   *open.Cluster
	cloudOnly bool
	dialer    *dial.Dialer

	// api is nil when noAPI says why.
	api   atomic.Pointer[apiserver.Client]
	noAPI error
	// kubeconfig is what api was opened with.
	kubeconfig apiserver.Options
	// apiPort is where the masters' API servers were last said to listen.
	apiPort atomic.Int64

	etcd  *etcd.Pool
	named []etcd.Endpoint
	// noEtcd says why no member can be asked.
	noEtcd error
	// ownFiles reports that the operator named certificates, and so expects etcd to be asked.
	ownFiles bool

	// state is nil when noState says why.
	state   *kops.State
	noState error
	// keys holds the state store's CAs once they have been read. keysTurn guards it.
	keys     []*kops.Authority
	keysTurn chan struct{}
}

// New checks access and reads the cluster's spec. It connects to neither API nor etcd.
func New(ctx context.Context, target volumes.Target, access Access) (*Probe, error) {
	view := open.ViewOf(target)
	limited, cancel := context.WithTimeout(ctx, awsLimit)
	defer cancel()
	state, stateErr := view.Spec(limited)
	p := &Probe{
		cluster: view.Cluster, cloudOnly: access.CloudOnly, dialer: dial.New(access.Dial),
		state: state, noState: stateErr, keysTurn: make(chan struct{}, 1),
	}
	p.apiPort.Store(apiserver.DefaultPort)
	if access.CloudOnly {
		p.noAPI = errors.New("--cloudonly was given")
		p.noEtcd = p.noAPI
	} else if err := cmp.Or(p.openAPI(access), p.openEtcd(access)); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Probe) openAPI(access Access) error {
	p.kubeconfig = apiserver.Options{
		Cluster: p.cluster.Name, Context: strings.TrimSpace(access.Context), Kubeconfig: access.Kubeconfig,
		Dialer: p.dialer, NoProxy: access.Dial != nil,
	}
	api, err := apiserver.Open(p.kubeconfig)
	p.api.Store(api)
	p.noAPI = err
	if errors.Is(p.noAPI, apiserver.ErrNoContext) {
		return nil
	}
	return p.noAPI
}

// renewAPI takes up a kubeconfig that was exported because the old one does not work.
func (p *Probe) renewAPI() {
	old := p.api.Load()
	if p.cloudOnly || old != nil && old.Usable() {
		return
	}
	if renewed, err := apiserver.Open(p.kubeconfig); err == nil && (old == nil || !renewed.Same(old)) {
		p.api.Store(renewed)
	}
}

// kubeconfigProblem says why the API would reject the kubeconfig during a run that starts now, or is "".
func kubeconfigProblem(api *apiserver.Client) string {
	switch {
	case api == nil:
	case api.Anonymous():
		return fmt.Sprintf("The kubeconfig's context %s has no user", api.Context)
	case !api.Expires().IsZero() && time.Until(api.Expires()) < time.Hour: // kops exports one for 18 hours
		return "The kubeconfig's certificate is good only until " + api.Expires().UTC().Format(time.RFC3339)
	}
	return ""
}

func (p *Probe) openEtcd(access Access) error {
	for text := range strings.FieldsSeq(strings.ReplaceAll(strings.Join(access.EtcdEndpoints, " "), ",", " ")) {
		endpoint, err := etcd.ParseEndpoint(text)
		if err != nil {
			return err
		}
		if !slices.Contains(p.named, endpoint) {
			p.named = append(p.named, endpoint)
		}
	}
	credentials, err := etcd.LoadCredentials(access.EtcdCACert, access.EtcdCert, access.EtcdKey)
	if err != nil {
		return err
	}
	credentials.Authorities = p.authorities
	p.etcd, p.ownFiles = etcd.NewPool(p.dialer, credentials, p.forward), access.EtcdCACert+access.EtcdCert != ""
	if credentials.Complete() || p.cluster.State != "" {
		return nil
	}
	if slices.ContainsFunc(p.named, func(e etcd.Endpoint) bool { return !e.Plain }) {
		return failure.Usage("--etcd-endpoints needs a CA and a client certificate").
			Next("Pass --state, to mint a certificate from the state store, or all of --etcd-cacert, --etcd-cert and --etcd-key.")
	}
	if len(p.named) == 0 {
		p.noEtcd = fmt.Errorf("%w: pass --state, or --etcd-cacert, --etcd-cert and --etcd-key", etcd.ErrNoCredentials)
	}
	return nil
}

// authorities reads the CAs of the etcd clusters, once some port has proved open.
func (p *Probe) authorities(ctx context.Context) ([]*kops.Authority, error) {
	p.keysTurn <- struct{}{}
	defer func() { <-p.keysTurn }()
	if p.keys != nil {
		return p.keys, nil
	}
	if p.state == nil {
		return nil, p.noState
	}
	ctx, cancel := context.WithTimeout(ctx, awsLimit)
	defer cancel()
	shared, err := p.state.EtcdClientCA(ctx, kops.MainEtcd)
	if err != nil {
		return nil, err
	}
	keys := []*kops.Authority{shared}
	if p.state.Spec.Etcd("cilium").Name != "" {
		own, err := p.state.EtcdClientCA(ctx, "cilium")
		if err != nil {
			return nil, err
		}
		keys = append(keys, own)
	}
	p.keys = keys
	return keys, nil
}

// Close ends every connection.
func (p *Probe) Close() {
	p.dialer.Close()
	if p.etcd != nil {
		p.etcd.Close()
	}
}

// API returns the client of the Kubernetes API, or why there is none.
func (p *Probe) API() (*apiserver.Client, error) {
	if api := p.api.Load(); api != nil {
		return api, nil
	}
	return nil, p.noAPI
}

// Describe says, a sentence each, how the cluster will be verified and what cannot be.
func (p *Probe) Describe() []string {
	means := []string{"lifeboat will check that AWS shows each member's volume on a running master."}
	if api := p.api.Load(); api != nil && !p.cloudOnly {
		means = append(means, fmt.Sprintf("It will check that the Kubernetes API at %s (context %s) is ready, takes a write, and has a Ready node for each master.", api.Server(), api.Context))
	}
	const agree = "answer, agree on a leader and hold the same data"
	switch {
	case p.cloudOnly || p.noEtcd != nil:
	case len(p.named) > 0:
		means = append(means, fmt.Sprintf("It will check that the etcd members at --etcd-endpoints %s.", agree))
	default:
		means = append(means, fmt.Sprintf("It will check that the etcd members that can be reached, directly or through the API, %s.", agree))
	}
	return append(means, p.Gaps()...)
}

// Gaps says, a sentence or two each, what verification will not be able to show.
func (p *Probe) Gaps() (gaps []string) {
	if p.cloudOnly {
		return []string{"With --cloudonly, nothing will show that etcd or the Kubernetes API works."}
	}
	api := p.api.Load()
	if api == nil {
		gaps = append(gaps, fmt.Sprintf("The Kubernetes API will not be asked: %v. %s", p.noAPI, apiserver.ExportHint))
	}
	if problem := kubeconfigProblem(api); problem != "" {
		gaps = append(gaps, fmt.Sprintf("%s, so verification would fail. %s A run that is under way takes up the new one.", problem, apiserver.ExportHint))
	}
	if p.noEtcd != nil {
		gaps = append(gaps, fmt.Sprintf("etcd will not be asked: %v.", p.noEtcd))
	}
	if api == nil && len(p.named) == 0 {
		gaps = append(gaps, "If neither the API nor etcd is reached, health cannot be shown and the exit code is 5; --cloudonly checks only what AWS shows.")
	}
	return gaps
}
