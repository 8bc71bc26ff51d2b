package object

import "slices"

// Places in the order for the resources that it does not name.
const (
	otherBuiltIn = "(built-in)"
	otherCustom  = "(custom)"
)

var (
	// first holds what other objects need, or are refused or run wrongly without.
	first = []string{
		Namespaces, Definitions,
		"priorityclasses", "runtimeclasses", "ingressclasses", "deviceclasses", "servicecidrs",
		"csidrivers", "storageclasses", "volumeattributesclasses", Volumes,
		"networkpolicies", ServiceAccounts, Secrets, ConfigMaps, Claims, "resourceclaimtemplates", "resourceclaims",
		"clusterroles", ClusterRoleBindings, "roles", RoleBindings, Services, "endpoints",
		// A LimitRange may refuse a claim or a Pod that is older than it, but must give its defaults to new Pods.
		"pods", "limitranges",
		otherBuiltIn, otherCustom,
	}
	// gates hold what can refuse other objects. A new quota refuses all until it has been
	// counted, and a webhook or an APIService fails until its Pods run.
	gates = []string{
		"resourcequotas", APIServices,
		"mutatingadmissionpolicies", "mutatingadmissionpolicybindings",
		"validatingadmissionpolicies", "validatingadmissionpolicybindings",
		mutatingWebhooks, validatingWebhooks,
	}
	order = slices.Concat(first, gates)
)

// Rank returns a resource's place in the order in which objects can be created.
func Rank(resource string) int {
	if i := slices.Index(order, resource); i >= 0 {
		return i
	}
	if IsCustom(resource) {
		return slices.Index(order, otherCustom)
	}
	return slices.Index(order, otherBuiltIn)
}

// IsGate reports whether a resource's objects can refuse others, and so come last.
func IsGate(resource string) bool { return slices.Contains(gates, resource) }
