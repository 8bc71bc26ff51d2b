package health

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"

	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/health/dial"
	"github.com/lifeboat/lifeboat/internal/health/etcd"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/kube/apiserver"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/volumes"
)

// contact is an attempt to reach whichever member is at an endpoint.
type contact struct {
	endpoint etcd.Endpoint
	// etcd and instance say what should be there. Both are "" for an endpoint that the operator named.
	etcd, instance string

	member *etcd.Member
	err    error
}

// closed reports that no connection was made.
func (c contact) closed() bool {
	return errors.Is(c.err, dial.ErrRefused) || errors.Is(c.err, dial.ErrUnreachable)
}

func (c contact) answered() bool { return c.member != nil }

func (c contact) in(name string) bool { return c.answered() && kops.EtcdOf(c.member.Name()) == name }

func (c contact) is(member volumes.Member) bool {
	return c.answered() && c.member.Name() == kops.NodeName(member.Etcd, member.Name)
}

// contact tries the operator's endpoints or, without any, each master's port for each of etcds.
func (p *Probe) contact(ctx context.Context, instances []masters.Instance, etcds []string) []contact {
	var routes [][]contact
	for _, endpoint := range p.named {
		routes = append(routes, []contact{{endpoint: endpoint}})
	}
	for _, name := range etcds {
		for _, instance := range instances {
			if to := routesTo(instance, name); len(to) > 0 && len(p.named) == 0 {
				routes = append(routes, to)
			}
		}
	}
	return wait.Gather(routes, func(to []contact) contact {
		tried := wait.Gather(to, func(c contact) contact { return p.ask(ctx, c) })
		return tried[max(0, slices.IndexFunc(tried, contact.answered))]
	})
}

func routesTo(instance masters.Instance, name string) (routes []contact) {
	for _, address := range instance.Addresses() {
		if endpoint, ok := etcd.On(address, name); ok {
			routes = append(routes, contact{endpoint: endpoint, etcd: name, instance: instance.ID})
		}
	}
	return routes
}

func (p *Probe) ask(ctx context.Context, c contact) contact {
	c.member, c.err = p.etcd.Ask(ctx, c.endpoint)
	if c.err != nil && !c.closed() {
		c.err = fmt.Errorf("%s: %w", c.endpoint, c.err)
	}
	return c
}

// contactAll is contact, and then tries each closed port through the Kubernetes
// API. In a default cluster nothing else leads to the masters from outside.
func (p *Probe) contactAll(ctx context.Context, instances []masters.Instance, etcds []string) []contact {
	contacts := p.contact(ctx, instances, etcds)
	api := p.api.Load()
	if api == nil || len(p.named) > 0 || !slices.ContainsFunc(contacts, contact.closed) {
		return contacts
	}
	nodes, _ := api.Nodes(ctx) // without the API there is no further route, and its own check says why
	return wait.Gather(contacts, func(direct contact) contact {
		i := slices.IndexFunc(nodes, func(n apiserver.Node) bool { return n.Instance == direct.instance })
		if i < 0 || !direct.closed() {
			return direct
		}
		forwarded := direct
		forwarded.endpoint = etcd.InPod(nodes[i].Name, direct.etcd)
		if forwarded = p.ask(ctx, forwarded); !forwarded.closed() {
			return forwarded
		}
		direct.err = fmt.Errorf("%w; %w", direct.err, forwarded.err)
		return direct
	})
}

func (p *Probe) forward(ctx context.Context, pod string, port int) (net.Conn, error) {
	conn, err := p.api.Load().Forward(ctx, pod, port)
	if err != nil {
		return nil, fmt.Errorf("%w (%w)", dial.ErrUnreachable, err)
	}
	return conn, nil
}
