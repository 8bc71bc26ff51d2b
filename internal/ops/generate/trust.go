package generate

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/volumes"
)

// Who can be trusted with the backup role.
const (
	// TrustInstanceProfile trusts an EC2 instance.
	TrustInstanceProfile = "instance-profile"
	// TrustIRSA trusts the service accounts of the generated CronJobs.
	TrustIRSA = "irsa"
	// TrustOperators trusts the same principals as the other roles do.
	TrustOperators = "operators"
)

// Trusts lists the kinds of trust.
var Trusts = []string{TrustInstanceProfile, TrustIRSA, TrustOperators}

// Trust says who may use the backup role.
type Trust struct {
	Kind string
	// Issuer and Namespace are for TrustIRSA. An empty Issuer means the cluster's.
	Issuer, Namespace string
}

var issuerURL = regexp.MustCompile(`^https://[A-Za-z0-9][A-Za-z0-9._~:/-]*$`)

// Check returns a usage error unless a trust policy can be written for t.
func (t Trust) Check() error {
	switch {
	case !slices.Contains(Trusts, t.Kind):
		return failure.Usage("there is no kind of trust %q", t.Kind).Next("Give --trust one of %s.", strings.Join(Trusts, ", "))
	case t.Kind != TrustIRSA && t.Issuer != "":
		return failure.Usage("--trust %s has no use for an issuer", t.Kind).Next("Add --trust irsa, or leave out --oidc-issuer.")
	case t.Issuer != "" && !issuerURL.MatchString(t.Issuer):
		return failure.Usage("%q is not the URL of an OIDC issuer", t.Issuer).
			Next("Give --oidc-issuer the https:// URL that `kubectl get --raw /.well-known/openid-configuration` shows as the issuer.")
	case t.Kind == TrustIRSA && !namespaceName.MatchString(t.Namespace):
		return badNamespace(t.Namespace)
	}
	return nil
}

// resolve returns t with its issuer filled in.
func (t Trust) resolve(ctx context.Context, cluster volumes.Cluster) (Trust, error) {
	if t.Kind == TrustIRSA && t.Issuer == "" {
		issuer, err := clusterIssuer(ctx, cluster)
		if err != nil {
			return t, err
		}
		t.Issuer = issuer
	}
	t.Issuer = strings.TrimRight(t.Issuer, "/")
	return t, t.Check()
}

func clusterIssuer(ctx context.Context, cluster volumes.Cluster) (string, error) {
	if cluster.Name == "" {
		return "", failure.Usage("--all-clusters does not say which cluster runs the job").
			Next("Pass that cluster's issuer as --oidc-issuer.")
	}
	state, err := kops.Read(ctx, cluster.State, cluster.Name, cluster.AWS)
	if errors.Is(err, store.ErrNotFound) {
		return "", failure.Refused("%s", cloud.Brief(err)).Next("If the cluster does not exist yet, pass the issuer that it will have as --oidc-issuer.")
	} else if err != nil {
		return "", err
	}
	issuer, err := state.PublicIssuer(ctx)
	if err == nil && issuer == "" {
		return "", failure.Refused("cluster %s does not publish its service account keys, so IAM cannot check its tokens", cluster.Name).
			Next("Use --trust instance-profile. Or set discoveryStore and enableAWSOIDCProvider under serviceAccountIssuerDiscovery " +
				"in the cluster spec, and update the cluster. If the job runs in another cluster, pass its issuer as --oidc-issuer.")
	}
	return issuer, err
}

func badNamespace(name string) error {
	return failure.Usage("%q is not the name of a namespace", name).Next("Give --namespace lower-case letters, digits and dashes.")
}
