package health_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/sandbox"
)

func TestAnExpiredKubeconfigIsNamedAheadAndCanBeRenewedMeanwhile(t *testing.T) {
	modelled(t, mainOnly, func(b *bench) {
		public, private, err := ed25519.GenerateKey(nil)
		b.must(err)
		template := &x509.Certificate{NotAfter: time.Now().Add(-time.Hour)}
		certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
		b.must(err)
		key, err := x509.MarshalPKCS8PrivateKey(private)
		b.must(err)
		config, err := clientcmd.Load(b.Kubeconfig())
		b.must(err)
		user := config.AuthInfos[b.Name]
		user.ClientCertificateData = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
		user.ClientKeyData = pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})
		b.must(clientcmd.WriteToFile(*config, b.access.Kubeconfig))

		probe := b.probe()
		if means := strings.Join(probe.Describe(), " "); !strings.Contains(means, "so verification would fail") || probe.Serves(b.t.Context(), "main") {
			b.t.Errorf("with an expired certificate: %s", means)
		}
		b.must(os.WriteFile(b.access.Kubeconfig, b.Kubeconfig(), 0o600))
		if got := results(probe.Check(b.t.Context(), health.Expectation{})); !got.match("", nil) {
			b.t.Errorf("with a new one:\n%s", got)
		}
	})
}

func TestAnotherEtcdClusterIsNoEvidenceForMain(t *testing.T) {
	b := withRealEtcd(t, sandbox.Options{}, sandbox.Spec{Masters: 1})
	members := b.Members(t.Context())
	events := members[slices.IndexFunc(members, func(m sandbox.Member) bool { return m.Etcd == "events" })]
	b.access.Kubeconfig, b.access.EtcdEndpoints = "", []string{events.Endpoint}
	b.sees(health.Expectation{}, "evidence", "nor etcd cluster main")
}
