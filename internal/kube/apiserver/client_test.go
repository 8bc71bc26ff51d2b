package apiserver_test

import (
	"context"
	"crypto/ecdsa"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lifeboat/lifeboat/internal/health/dial"
	"github.com/lifeboat/lifeboat/internal/kube/apiserver"
	"github.com/lifeboat/lifeboat/internal/sandbox/pki"
)

var ca = pki.NewCA("kubernetes")

// open returns a client of a server that, as kube-apiserver does, checks credentials after the handshake.
func open(t *testing.T, user string, handler http.HandlerFunc) *apiserver.Client {
	t.Helper()
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		certified := len(r.TLS.PeerCertificates) > 0 && time.Now().Before(r.TLS.PeerCertificates[0].NotAfter)
		if !certified && r.Header.Get("Authorization") != "Bearer good" {
			http.Error(w, `{"message":"Unauthorized"}`, http.StatusUnauthorized)
		} else if handler != nil {
			handler(w, r)
		}
	}))
	server.TLS = ca.TLS(ca.Server("api", "127.0.0.1"))
	server.TLS.ClientAuth = tls.RequestClientCert
	server.StartTLS()
	t.Cleanup(server.Close)
	path := filepath.Join(t.TempDir(), "kubeconfig")
	config := fmt.Sprintf("\uFEFFcurrent-context: gone\r\ncontexts: [{name: c, context: {cluster: c, user: c}}]\r\n"+
		"clusters: [{name: c, cluster: {server: %q, certificate-authority-data: %s}}]\r\nusers: [{name: c, user: %s}]\r\n", server.URL, encode(ca.CertPEM), user)
	if err := os.WriteFile(path, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	dialer := dial.New(nil)
	t.Cleanup(dialer.Close)
	client, err := apiserver.Open(apiserver.Options{Cluster: "c", Kubeconfig: path, Dialer: dialer, NoProxy: true})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func encode(data []byte) string { return base64.StdEncoding.EncodeToString(data) }

func plugin(script string) string {
	return fmt.Sprintf(`{exec: {apiVersion: client.authentication.k8s.io/v1beta1, provideClusterInfo: true, command: sh, args: [-c, %q]}}`, script)
}

func wantCredentialError(t *testing.T, err error, phrase string) {
	t.Helper()
	if !errors.Is(err, apiserver.ErrCredential) || !strings.Contains(err.Error(), phrase) {
		t.Errorf("error = %v, want one of the credential with %q", err, phrase)
	}
}

func TestAnExpiredCertificateIsNamed(t *testing.T) {
	admin := ca.Client("admin")
	pair, err := tls.X509KeyPair(admin.CertPEM, admin.KeyPEM)
	if err != nil {
		t.Fatal(err)
	}
	key := pair.PrivateKey.(*ecdsa.PrivateKey)
	template := &x509.Certificate{NotAfter: time.Date(2001, 2, 3, 0, 0, 0, 0, time.UTC), Subject: ca.Cert.Subject}
	der, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	if err != nil {
		t.Fatal(err)
	}
	user := fmt.Sprintf("{client-certificate-data: %s, client-key-data: %s}", encode(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})), encode(admin.KeyPEM))
	wantCredentialError(t, open(t, user, nil).Ready(t.Context()), "expired at 2001-02-03")
}

func TestAPluginRunsOnceAndGivesATokenOrACertificate(t *testing.T) {
	admin := ca.Client("admin")
	for _, status := range []map[string]string{{"token": "good"}, {"clientCertificateData": string(admin.CertPEM), "clientKeyData": string(admin.KeyPEM)}} {
		answer, _ := json.Marshal(map[string]any{"status": status})
		log := filepath.Join(t.TempDir(), "log")
		client := open(t, plugin(fmt.Sprintf(`printf '%%s\n' "$KUBERNETES_EXEC_INFO" >>%s; printf %%s '%s'`, log, answer)), nil)
		if err := errors.Join(client.Ready(t.Context()), client.Ready(t.Context())); err != nil {
			t.Fatal(err)
		}
		if runs, _ := os.ReadFile(log); strings.Count(string(runs), `"interactive":false`) != 1 || !strings.Contains(string(runs), client.Server()) {
			t.Errorf("the plugin was told %s", runs)
		}
	}
}

func TestAPluginCannotPromptOrHang(t *testing.T) {
	wantCredentialError(t, open(t, plugin(`read -r password || { echo log in first >&2; exit 1; }`), nil).Ready(t.Context()), "log in first")
	wantCredentialError(t, open(t, plugin(`echo s3cret`), nil).Ready(t.Context()), "printed no credential")
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	wantCredentialError(t, open(t, plugin(`sleep 600; :`), nil).Ready(ctx), "no answer in time")
}

func TestAnOldServer(t *testing.T) {
	client := open(t, "{token: good}", func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/healthz":
			http.Error(w, "[+]ping ok\n[-]etcd failed: reason withheld\n[-]\x1b[2Jhook failed\nhealthz check failed", http.StatusInternalServerError)
		case "/apis":
			fmt.Fprint(w, `{}`)
		case "/api/v1":
			fmt.Fprint(w, `{"resources":[{"name":"nodes","verbs":["list"]}]}`)
		case "/api/v1/nodes": // in three pages, with no count of the rest
			page, _ := strconv.Atoi(r.URL.Query().Get("continue"))
			fmt.Fprintf(w, `{"metadata":{"continue":%q},"items":[{"spec":{"externalID":"i-%d"}}]}`, []string{"1", "2", ""}[page], page)
		default:
			http.NotFound(w, r)
		}
	})
	if err := client.Ready(t.Context()); err == nil || err.Error() != "HTTP 500: etcd failed, [2Jhook failed" {
		t.Errorf("Ready gives %q", err)
	}
	if nodes, err := client.Nodes(t.Context()); len(nodes) != 3 || nodes[2].Instance != "i-2" {
		t.Errorf("nodes = %v, %v", nodes, err)
	}
	if counts, err := client.Count(t.Context(), []string{"nodes", "widgets"}); len(counts) != 1 || counts["nodes"] != 3 {
		t.Errorf("counts = %v, %v", counts, err)
	}
	if client.Read(t.Context(), "leases") == nil {
		t.Error("a router's 404 passes for a read of etcd")
	}
}

func TestAResourceTakesPatchesAndNamesItsErrors(t *testing.T) {
	var asked []string
	client := open(t, "{token: good}", func(w http.ResponseWriter, r *http.Request) {
		asked = append(asked, strings.TrimSpace(r.Method+" "+r.URL.Path+" "+r.Header.Get("Content-Type")+" "+r.URL.Query().Get("fieldManager")))
		if r.Method == http.MethodGet {
			http.Error(w, `{"kind":"Status","reason":"NotFound","message":"it is gone"}`, http.StatusNotFound)
			return
		}
		fmt.Fprint(w, `{"apiVersion":"a.io/v1","kind":"Widget","metadata":{"name":"w"}}`)
	})
	widgets := client.Resource(schema.GroupVersionResource{Group: "a.io", Version: "v1", Resource: "widgets"}).Namespace("n")
	widget, err := widgets.Patch(t.Context(), "w", types.MergePatchType, []byte("{}"), metav1.PatchOptions{})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := widgets.ApplyStatus(t.Context(), "w", widget, metav1.ApplyOptions{FieldManager: "lifeboat"}); err != nil {
		t.Fatal(err)
	}
	if _, err := widgets.Get(t.Context(), "w", metav1.GetOptions{}); !errors.Is(err, apiserver.ErrNotFound) || !apierrors.IsNotFound(err) {
		t.Errorf("Get gives %v", err)
	}
	for _, at := range []apiserver.Address{{APIVersion: "v1", Plural: "pods", Name: ".."}, {APIVersion: "../v1", Plural: "pods", Name: "a"}} {
		if found, err := client.Object(t.Context(), at); found != nil || err != nil {
			t.Errorf("%v gives %v, %v", at, found, err)
		}
	}
	want := []string{
		"PATCH /apis/a.io/v1/namespaces/n/widgets/w application/merge-patch+json",
		"PATCH /apis/a.io/v1/namespaces/n/widgets/w/status application/apply-patch+yaml lifeboat",
		"GET /apis/a.io/v1/namespaces/n/widgets/w",
	}
	if !slices.Equal(asked, want) {
		t.Errorf("the server was asked %q", asked)
	}
}
