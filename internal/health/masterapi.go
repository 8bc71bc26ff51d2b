package health

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/health/dial"
	"github.com/lifeboat/lifeboat/internal/kube/apiserver"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/volumes"
)

// masterAPIs returns a client for each address at which one of instances can be asked.
func (p *Probe) masterAPIs(instances ...masters.Instance) []*apiserver.Client {
	var clients []*apiserver.Client
	for _, instance := range instances {
		for _, address := range instance.Addresses() {
			if client := p.api.Load().At(address, int(p.apiPort.Load())); client != nil {
				clients = append(clients, client)
			}
		}
	}
	return clients
}

// eachMaster asks every master's own API server. Each uses the members on its
// own machine, and the load balancer hides one whose member is stuck.
func (a *apiRound) eachMaster(ctx context.Context, mark string) []check.Result {
	instances := slices.DeleteFunc(a.report.Current(masters.RoleMaster), func(i masters.Instance) bool { return len(a.probe.masterAPIs(i)) == 0 })
	if len(instances) == 0 {
		return []check.Result{check.Skip(check.MasterAPI, "no master is known, or the kubeconfig does not verify its server")}
	}
	errs := wait.Gather(instances, func(i masters.Instance) error {
		answers := wait.Gather(a.probe.masterAPIs(i), func(c *apiserver.Client) error { return a.askMaster(ctx, c, mark) })
		return answers[max(0, slices.IndexFunc(answers, apiserver.Answered))]
	})
	if !slices.ContainsFunc(errs, apiserver.Answered) { // this address range may be another network's, seen from here
		return []check.Result{check.Skip(check.MasterAPI, "no master answers at its own address: %v", errs[0])}
	}
	var results []check.Result
	for i, err := range errs {
		id := instances[i].ID
		switch {
		case err == nil:
			a.healthy = append(a.healthy, a.storedOn(id)...)
		case errors.Is(err, dial.ErrUnreachable):
			results = append(results, check.Skip(check.MasterAPI, "master %s: %v", id, err).On(id))
		default:
			results = append(results, check.Failed(check.MasterAPI, "the API of master %s does not work: %v", id, err).On(id).
				WithFix("If this lasts, read /var/log/kube-apiserver.log and /var/log/etcd.log on %s.", id))
		}
	}
	return check.Or(results, check.Passed(check.MasterAPI, "%s serves the API at its own address", text.Each(len(instances), "master")))
}

// storedOn returns the members that a master's API server reads from.
func (a *apiRound) storedOn(instance string) (members []volumes.Member) {
	if a.report.Inventory == nil {
		return nil
	}
	for _, v := range a.report.Inventory.Volumes {
		if v.Status == volumes.Live && v.Instance == instance && apiserver.Stores(v.Etcd) {
			members = append(members, v.Member)
		}
	}
	return members
}

func (a *apiRound) askMaster(ctx context.Context, client *apiserver.Client, mark string) error {
	if err := client.Ready(ctx); err != nil {
		return err
	}
	for _, name := range a.stored() {
		if err := client.Read(ctx, name); err != nil && !errors.Is(err, apiserver.ErrForbidden) {
			return fmt.Errorf("it cannot read from etcd cluster %s: %w", name, err)
		}
	}
	if mark == "" {
		return nil
	}
	data, err := client.ConfigMap(ctx, markNamespace, markName)
	if errors.Is(err, apiserver.ErrNotFound) || err == nil && data[markKey] != mark {
		return errors.New("it does not show a write that the cluster took, so its etcd member may be stuck")
	}
	return err
}
