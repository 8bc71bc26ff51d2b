package undelete

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/big"
	"net/netip"
	"reflect"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utilnet "k8s.io/apimachinery/pkg/util/net"

	"github.com/lifeboat/lifeboat/internal/kube/apiserver"
	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/lists"
)

// A Service that is written to etcd passes no allocator. So its cluster IPs and node
// ports are checked against the live Services, and reserved in the same transaction.

// errTaken says that an address or a port of a Service has been handed out again.
var errTaken = errors.New("its old cluster IP or node port is taken")

// addresses are what a Service has been allocated.
type addresses struct {
	ips   []string
	ports []int64
}

func addressesOf(service corev1.Service) (a addresses) {
	for _, ip := range append(service.Spec.ClusterIPs, service.Spec.ClusterIP) {
		if ip != "" && ip != corev1.ClusterIPNone && !slices.Contains(a.ips, ip) {
			a.ips = append(a.ips, ip)
		}
	}
	for _, port := range append(service.Spec.Ports, corev1.ServicePort{NodePort: service.Spec.HealthCheckNodePort}) {
		if number := int64(port.NodePort); number != 0 && !slices.Contains(a.ports, number) {
			a.ports = append(a.ports, number)
		}
	}
	return a
}

func (a addresses) names() []string {
	return slices.Concat(a.ips, lists.Map(a.ports, func(port int64) string { return strconv.FormatInt(port, 10) }))
}

// toReserve returns the addresses that an item gave up when it was deleted.
func (i *Item) toReserve() addresses {
	var service corev1.Service
	if i.Resource != object.Services || i.stored == nil || runtime.DefaultUnstructuredConverter.FromUnstructured(i.stored.Object, &service) != nil {
		return addresses{}
	}
	return addressesOf(service)
}

// checkAddresses keeps out of etcd each Service whose addresses another has.
func (p *Plan) checkAddresses(ctx context.Context) error {
	services := lists.Filter(p.exact(), func(item *Item) bool { return item.Resource == object.Services })
	if len(services) == 0 {
		return nil
	}
	holders := map[string]types.UID{}
	unlisted := ask(ctx, func() error {
		return apiserver.Each(ctx, p.live.api, apiserver.Address{APIVersion: "v1", Plural: object.Services}, func(service corev1.Service) {
			for _, name := range addressesOf(service).names() {
				holders[name] = service.UID
			}
		})
	})
	for _, item := range services {
		names := item.toReserve().names()
		var why string
		switch {
		case unlisted != nil:
			why = fmt.Sprintf("the addresses of the live Services cannot be listed (%v)", unlisted)
		case item.encrypted:
			why = "its addresses cannot be read"
		case slices.ContainsFunc(names, func(name string) bool { return holders[name] != "" && holders[name] != item.uid }):
			why = errTaken.Error()
		default:
			for _, name := range names {
				holders[name] = item.uid
			}
			continue
		}
		if err := p.viaAPI(ctx, item, why); err != nil {
			return err
		}
	}
	return nil
}

// reserve adds to a transaction what allocates a Service's addresses: the old IPAddress objects where
// the cluster has such, and bits in the allocators' maps. The error is errTaken if one is not free.
func (p *Plan) reserve(ctx context.Context, item *Item, t *transaction) error {
	wanted := item.toReserve()
	var mapped []string
	for _, ip := range wanted.ips {
		id := object.ID{Resource: "ipaddresses", Name: ip}
		value, err := p.readValue(ctx, id, item.before)
		if p.deletions.byID[id] == nil || err == nil && value == nil {
			mapped = append(mapped, ip)
			continue
		}
		if err = cmp.Or(err, p.reserveObject(ctx, id, value, t)); err != nil {
			return err
		}
	}
	ports := addresses{ports: wanted.ports}.names()
	return cmp.Or(p.reserveBits(ctx, "servicenodeports", ports, t), p.reserveBits(ctx, "serviceips", mapped, t),
		p.reserveBits(ctx, "secondaryserviceips", mapped, t))
}

func (p *Plan) reserveObject(ctx context.Context, id object.ID, value []byte, t *transaction) error {
	key := p.cluster.Key(id)
	pair, err := p.readKey(ctx, key)
	switch {
	case err != nil:
		return err
	case pair == nil:
		t.put(key, renewed(value), 0)
	case !p.sameHolder(key, pair.Value, value):
		return errTaken
	}
	return nil
}

// renewed returns an IPAddress as if it were made now. The API server may see it before
// its Service, and then deletes it at once as leaked, unless it is less than a minute old.
func renewed(value []byte) []byte {
	var ip networkingv1.IPAddress
	envelope, ok := object.Unwrap(value, &ip)
	if !ok {
		return value
	}
	ip.CreationTimestamp = metav1.Now()
	fresh, err := object.Wrap(envelope, &ip)
	if err != nil {
		return value
	}
	return fresh
}

// sameHolder reports whether two values of an IPAddress name the same Service.
func (p *Plan) sameHolder(key string, a, b []byte) bool {
	first, _ := p.cluster.Decode(key, a)
	second, _ := p.cluster.Decode(key, b)
	return first != nil && second != nil && reflect.DeepEqual(first.Object["spec"], second.Object["spec"])
}

// reserveBits marks the names that lie in one allocator's range.
func (p *Plan) reserveBits(ctx context.Context, allocator string, names []string, t *transaction) error {
	if len(names) == 0 {
		return nil
	}
	key := p.cluster.Prefix + "ranges/" + allocator
	pair, err := p.readKey(ctx, key)
	if err != nil || pair == nil {
		return err
	}
	var allocation corev1.RangeAllocation
	envelope, ok := object.Unwrap(pair.Value, &allocation)
	if !ok {
		return fmt.Errorf("%w, or may be: %s cannot be read", errTaken, key)
	}
	bits := new(big.Int).SetBytes(allocation.Data)
	for _, name := range names {
		bit, inRange := offsetIn(allocation.Range, name)
		if inRange && bits.Bit(bit) == 1 {
			return errTaken
		}
		if inRange {
			bits.SetBit(bits, bit, 1)
		}
	}
	allocation.Data = bits.Bytes()
	value, err := object.Wrap(envelope, &allocation)
	t.put(key, value, pair.ModRevision)
	return err
}

// offsetIn returns the bit of a port in a range such as 30000-32767, or of an address in a network, whose own address has none.
func offsetIn(span, name string) (bit int, inRange bool) {
	if ports, err := utilnet.ParsePortRange(span); err == nil {
		port, err := strconv.Atoi(name)
		return port - ports.Base, err == nil && ports.Contains(port)
	}
	network, err := netip.ParsePrefix(span)
	ip, _ := netip.ParseAddr(name)
	if err != nil || !network.Contains(ip) {
		return 0, false
	}
	offset := new(big.Int).Sub(new(big.Int).SetBytes(ip.AsSlice()), new(big.Int).SetBytes(network.Masked().Addr().AsSlice()))
	return int(offset.Int64()) - 1, offset.Sign() > 0 && offset.BitLen() <= 24
}
