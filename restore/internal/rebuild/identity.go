package rebuild

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"os"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"

	"github.com/lifeboat/lifeboat/internal/etcddata/registry"
	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/source/reader"
	"github.com/lifeboat/lifeboat/snapshot"
)

// identity is what Kubernetes's own objects say about the cluster that they belong to.
type identity struct {
	// hasSystem reports whether the namespace kube-system exists. Its UID is unknown if it is encrypted.
	hasSystem bool
	systemUID string
	// authorities holds the SHA-256 of each certificate of the cluster's CA.
	authorities []string
	// secretKeys holds the encryption keys that the Secrets need.
	secretKeys []snapshot.SecretKey
}

// authorityKeys are the ConfigMaps in which Kubernetes publishes its CA.
var authorityKeys = []string{
	registry.Prefix + "configmaps/kube-system/kube-root-ca.crt",
	registry.Prefix + "configmaps/kube-system/extension-apiserver-authentication",
}

func identify(ctx context.Context, data reader.Data) (found identity, err error) {
	found.systemUID = data.Report.SystemUID
	for _, key := range data.Report.SecretKeys {
		found.secretKeys = append(found.secretKeys, snapshot.SecretKey{Name: key.Name, Sample: key.Value, SampleKey: key.Key})
	}
	if _, found.hasSystem, err = data.Get(ctx, registry.Prefix+"namespaces/kube-system"); err != nil {
		return found, err
	}
	for _, key := range authorityKeys {
		value, _, err := data.Get(ctx, key)
		if err != nil {
			return found, err
		}
		found.authorities = append(found.authorities, fingerprints(value)...)
	}
	return found, nil
}

// fingerprints finds the certificates in a stored object. An encrypted one shows none.
func fingerprints(stored []byte) []string {
	var sums []string
	const begin = "-----BEGIN CERTIFICATE-----"
	for _, rest := range bytes.Split(stored, []byte(begin))[1:] {
		if block, _ := pem.Decode(append([]byte(begin), rest...)); block != nil {
			sums = append(sums, fmt.Sprintf("%x", sha256.Sum256(block.Bytes)))
		}
	}
	return sums
}

// estimateTime dates a file by the last renewal of a Lease, which a running cluster
// does every few seconds. A file with no Lease is as old as its last change.
func estimateTime(ctx context.Context, data reader.Data) (newest time.Time, err error) {
	latest := time.Now()
	err = data.Each(ctx, registry.Prefix+"leases/", func(_ string, value []byte) error {
		if renewed := renewal(value); renewed.After(newest) && renewed.Before(latest) {
			newest = renewed
		}
		return nil
	})
	if !newest.IsZero() || err != nil {
		return newest, err
	}
	if info, statErr := os.Stat(data.Name); statErr == nil && info.ModTime().Before(latest) {
		latest = info.ModTime()
	}
	return latest, nil
}

func renewal(stored []byte) time.Time {
	var lease coordinationv1.Lease
	if _, ok := object.Unwrap(stored, &lease); !ok || lease.Spec.RenewTime == nil {
		return time.Time{}
	}
	return lease.Spec.RenewTime.Time
}
