package health

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"slices"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/kube/apiserver"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/volumes"
)

// The ConfigMap that the write check makes and deletes. Its name is fixed, so
// that killed runs leave one at most.
const (
	markNamespace = "kube-system"
	markName      = "lifeboat-verify"
	markKey       = "round"
)

// apiRound is one look at the Kubernetes layer.
type apiRound struct {
	probe  *Probe
	report *Report
	expect Expectation

	// client is the kubeconfig's server or, if only they work, one of the masters.
	client  *apiserver.Client
	results []check.Result
	reached bool
	serving map[string]bool
	// healthy holds the members whose masters serve the API at their own addresses.
	healthy []volumes.Member
	uid     observedUID
	// ours reports that the API knows one of this cluster's masters.
	ours bool
}

func (a *apiRound) run(ctx context.Context) {
	if a.probe.api.Load() == nil {
		result := check.Skip(check.API, "%v", a.probe.noAPI)
		if !a.probe.cloudOnly {
			result = result.WithFix(apiserver.ExportHint)
		}
		a.results = []check.Result{result}
		return
	}
	if a.connect(ctx); a.client == nil {
		return
	}
	var reads []check.Result
	var nodesErr, endpointsErr error
	var addresses []string
	var port int
	wait.Together(
		func() { reads = a.reads(ctx) },
		func() { a.report.Nodes, nodesErr = a.client.Nodes(ctx) },
		func() { addresses, port, endpointsErr = a.client.Endpoints(ctx) },
		func() { a.readUID(ctx) },
	)
	if port != 0 {
		a.probe.apiPort.Store(int64(port))
	}
	listed := append(a.nodes(nodesErr), a.endpoints(addresses, endpointsErr))
	a.report.Foreign = !a.ours && a.report.InstancesErr == nil && len(addresses) > 0
	write, mark := a.write(ctx)
	each := a.eachMaster(ctx, mark)
	if mark != "" {
		if err := a.client.DeleteConfigMap(ctx, markNamespace, markName); err != nil {
			write = refused(check.APIWrite, "the API does not delete ConfigMap "+markNamespace+"/"+markName, err)
		}
	}
	a.results = slices.Concat(a.results, reads, []check.Result{write}, listed, each)
}

// connect finds a server that is ready.
func (a *apiRound) connect(ctx context.Context) {
	front := a.probe.api.Load()
	err := front.Ready(ctx)
	a.report.APIErr, a.reached = err, apiserver.Answered(err)
	if err == nil {
		a.client, a.results = front, []check.Result{check.Passed(check.API, "%s is ready", front.Server())}
		return
	}
	result := refused(check.API, "the API at "+front.Server()+" is not ready", err)
	if !errors.Is(err, apiserver.ErrCredential) && !errors.Is(err, apiserver.ErrForbidden) {
		clients := a.probe.masterAPIs(a.report.Current(masters.RoleMaster)...)
		if i := slices.Index(wait.Gather(clients, func(c *apiserver.Client) error { return c.Ready(ctx) }), nil); i >= 0 {
			a.client, a.reached = clients[i], true
			result.Detail += "; a master's own, at " + a.client.Server() + ", is"
			result.Fix = "The load balancer or DNS record may lag the masters by some minutes."
		}
	}
	a.results = []check.Result{result}
}

// refused is the result of a request that failed.
func refused(id, what string, err error) check.Result {
	result := check.Failed(id, "%s: %v", what, err).AsSymptom()
	var untrusted *tls.CertificateVerificationError
	switch {
	case errors.Is(err, apiserver.ErrCredential):
		return check.Failed(id, "%v", err).WithFix(apiserver.ExportHint)
	case errors.As(err, &untrusted):
		return result.WithFix("The kubeconfig may be of another cluster, or older than this one's CA. %s", apiserver.ExportHint)
	case errors.Is(err, apiserver.ErrForbidden):
		result = result.WithFix("The kubeconfig's user lacks the permission. %s", apiserver.ExportHint)
		if id != check.API {
			result.Status = check.Skipped
		}
	}
	return result
}

func (a *apiRound) stored() []string {
	return slices.DeleteFunc(a.report.Etcds(), func(name string) bool { return !apiserver.Stores(name) })
}

// reads goes to each etcd cluster, since /readyz speaks for main alone.
func (a *apiRound) reads(ctx context.Context) []check.Result {
	names := a.stored()
	a.serving = map[string]bool{}
	var results []check.Result
	for i, err := range wait.Gather(names, func(name string) error { return a.client.Read(ctx, name) }) {
		result := check.Passed(check.APIRead, "the API reads from etcd cluster %s", names[i])
		if err != nil {
			result = refused(check.APIRead, "the API cannot read from etcd cluster "+names[i], err)
		}
		if !errors.Is(err, apiserver.ErrForbidden) && !errors.Is(err, apiserver.ErrCredential) {
			a.serving[names[i]] = err == nil
		}
		results = append(results, result.On(names[i]))
	}
	return results
}

func (a *apiRound) readUID(ctx context.Context) {
	if a.expect.SystemUID != "" {
		uid, err := a.client.SystemUID(ctx)
		a.uid = observedUID{uid, errors.Is(err, apiserver.ErrNotFound)}
	}
}

// write stores a new mark, and returns it if it did.
func (a *apiRound) write(ctx context.Context) (result check.Result, mark string) {
	switch {
	case a.expect.ReadOnly:
		return check.Skip(check.APIWrite, "this command changes nothing"), ""
	case a.report.Foreign:
		return check.Skip(check.APIWrite, "the API knows none of this cluster's masters, so it may be another cluster's"), ""
	}
	mark = rand.Text()
	create := func() error {
		return a.client.CreateConfigMap(ctx, markNamespace, markName, map[string]string{markKey: mark})
	}
	err := create()
	if errors.Is(err, apiserver.ErrExists) {
		if err = a.client.DeleteConfigMap(ctx, markNamespace, markName); err == nil {
			err = create()
		}
	}
	if err != nil {
		return refused(check.APIWrite, "the API takes no write", err), ""
	}
	return check.Passed(check.APIWrite, "ConfigMap %s/%s was created and deleted", markNamespace, markName), mark
}
