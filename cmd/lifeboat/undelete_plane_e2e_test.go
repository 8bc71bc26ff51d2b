//go:build e2e

package main

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"

	"github.com/lifeboat/lifeboat/internal/sandbox/pki"
)

type kubeObject = unstructured.Unstructured

// controlPlane is a real etcd and a real kube-apiserver that encrypts Secrets, on loopback and with no AWS.
type controlPlane struct {
	t    testing.TB
	dir  string
	etcd *clientv3.Client
	api  *dynamic.DynamicClient
}

func newControlPlane(t testing.TB) controlPlane {
	c := controlPlane{t: t, dir: t.TempDir()}
	c.etcd = c.startEtcd()
	ca, address := pki.NewCA("kubernetes"), c.freeAddress()
	server, admin := ca.Server("kube-apiserver", "127.0.0.1"), ca.Client("alice", "system:masters")
	for name, content := range map[string][]byte{
		"ca.crt": ca.CertPEM, "server.crt": server.CertPEM, "server.key": server.KeyPEM, "admin.crt": admin.CertPEM, "admin.key": admin.KeyPEM,
		"encryption.yaml": encryptionConfig("current", strings.Repeat("c", 32)),
		"kubeconfig": fmt.Appendf(nil, `{apiVersion: v1, kind: Config, current-context: x, contexts: [{name: x, context: {cluster: x, user: x}}],
			users: [{name: x, user: {client-certificate: admin.crt, client-key: admin.key}}],
			clusters: [{name: x, cluster: {server: "https://%s", certificate-authority: ca.crt}}]}`, address),
	} {
		c.must(os.WriteFile(c.path(name), content, 0o600))
	}
	_, port, _ := net.SplitHostPort(address)
	c.keepRunning("kube-apiserver", "--etcd-servers", c.etcd.Endpoints()[0], "--etcd-compaction-interval=0",
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port", port, "--endpoint-reconciler-type=none",
		"--client-ca-file=ca.crt", "--tls-cert-file=server.crt", "--tls-private-key-file=server.key",
		"--service-account-issuer=https://127.0.0.1", "--service-account-key-file=server.crt", "--service-account-signing-key-file=server.key",
		"--service-cluster-ip-range=100.64.0.0/16", "--encryption-provider-config=encryption.yaml")

	config, err := clientcmd.BuildConfigFromFlags("", c.path("kubeconfig"))
	c.must(err)
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	c.api, err = dynamic.NewForConfig(config)
	c.must(err)
	c.await("the API server", func() bool {
		_, err := c.api.Resource(schema.GroupVersionResource{Version: "v1", Resource: "services"}).
			Namespace("default").Get(t.Context(), "kubernetes", metav1.GetOptions{})
		return err == nil
	})
	return c
}

func encryptionConfig(name, key string) []byte {
	return fmt.Appendf(nil, `{"apiVersion": "apiserver.config.k8s.io/v1", "kind": "EncryptionConfiguration", "resources": [{"resources": ["secrets"],
		"providers": [{"aesgcm": {"keys": [{"name": %q, "secret": %q}]}}]}]}`, name, base64.StdEncoding.EncodeToString([]byte(key)))
}

// in returns the same control plane for a subtest.
func (c controlPlane) in(t testing.TB) controlPlane {
	c.t = t
	return c
}

func (c controlPlane) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c controlPlane) await(what string, happened func() bool) {
	c.t.Helper()
	await(c.t, what, func() bool {
		time.Sleep(100 * time.Millisecond)
		return happened()
	})
}

func (c controlPlane) path(name string) string { return filepath.Join(c.dir, name) }

func (c controlPlane) freeAddress() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	c.must(err)
	defer listener.Close()
	return listener.Addr().String()
}

// keepRunning starts a program again whenever it exits, as a kubelet would.
func (c controlPlane) keepRunning(program string, args ...string) {
	path, err := exec.LookPath(program)
	c.must(err)
	var running sync.WaitGroup
	var log transcript
	running.Go(func() {
		for ctx := c.t.Context(); ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
			cmd := exec.CommandContext(ctx, path, args...)
			cmd.Dir, cmd.Env, cmd.Stderr = c.dir, []string{}, &log
			_ = cmd.Run() // The log says why.
		}
	})
	c.t.Cleanup(func() {
		running.Wait()
		if text := log.String(); c.t.Failed() {
			c.t.Logf("the log of %s ends:\n%s", program, text[max(0, len(text)-600):])
		}
	})
}

func (c controlPlane) startEtcd() *clientv3.Client {
	clients, peers := "http://"+c.freeAddress(), "http://"+c.freeAddress()
	c.keepRunning("etcd", "--data-dir", c.t.TempDir(), "--unsafe-no-fsync", "--log-level=error",
		"--listen-client-urls", clients, "--advertise-client-urls", clients,
		"--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers, "--initial-cluster", "default="+peers)
	client, err := clientv3.New(clientv3.Config{Endpoints: []string{clients}, Logger: zap.NewNop()})
	c.must(err)
	c.t.Cleanup(func() { _ = client.Close() })
	limited, cancel := context.WithTimeout(c.t.Context(), 2*time.Minute)
	defer cancel()
	_, err = client.Get(limited, "/")
	c.must(err)
	return client
}

// save returns the path of a new snapshot file.
func (c controlPlane) save() string {
	stream, err := c.etcd.Snapshot(c.t.Context())
	c.must(err)
	defer stream.Close()
	file, err := os.Create(filepath.Join(c.t.TempDir(), "snapshot.db"))
	c.must(err)
	_, err = io.Copy(file, stream)
	c.must(cmp.Or(err, file.Close()))
	return file.Name()
}

func (c controlPlane) revision() int64 {
	answer, err := c.etcd.Get(c.t.Context(), "/")
	c.must(err)
	return answer.Header.Revision
}

// forget discards etcd's history, so that earlier deletions are no part of the next accident.
func (c controlPlane) forget() {
	_, err := c.etcd.Put(c.t.Context(), "/compacted", "")
	c.must(err)
	_, err = c.etcd.Compact(c.t.Context(), c.revision(), clientv3.WithCompactPhysical())
	c.must(err)
}

func (c controlPlane) undeleteArgs(source, words string) []string {
	return append([]string{"undelete", source, "--yes", "--kubeconfig", c.path("kubeconfig"), "--context", "x",
		"--etcd-endpoints", c.etcd.Endpoints()[0]}, strings.Fields(words)...)
}

// undelete returns a lifeboat that has not started.
func (c controlPlane) undelete(source, words string) *process {
	return newProcess(c.t, nil, c.undeleteArgs(source, words)...)
}

func (c controlPlane) parse(format string, args ...any) *kubeObject {
	c.t.Helper()
	o := &kubeObject{}
	c.must(yaml.Unmarshal(fmt.Appendf(nil, format, args...), o))
	return o
}

// clientOf works for kinds whose plural ends in a plain s.
func (c controlPlane) clientOf(o *kubeObject) dynamic.ResourceInterface {
	return c.api.Resource(o.GroupVersionKind().GroupVersion().WithResource(strings.ToLower(o.GetKind()) + "s")).Namespace(o.GetNamespace())
}

// create waits for a kind whose definition is new.
func (c controlPlane) create(o *kubeObject) (created *kubeObject) {
	c.t.Helper()
	var err error
	await(c.t, "the kind "+o.GetKind(), func() bool {
		created, err = c.clientOf(o).Create(c.t.Context(), o, metav1.CreateOptions{})
		return !apierrors.IsNotFound(err)
	})
	c.must(err)
	return created
}

// live returns what has an object's name now, or nil.
func (c controlPlane) live(o *kubeObject) *kubeObject {
	c.t.Helper()
	found, err := c.clientOf(o).Get(c.t.Context(), o.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	c.must(err)
	return found
}

func (c controlPlane) delete(objects ...*kubeObject) {
	c.t.Helper()
	for _, o := range objects {
		if err := c.clientOf(o).Delete(c.t.Context(), o.GetName(), metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
			c.must(err)
		}
	}
}

func (c controlPlane) namespace(name string) *kubeObject {
	return c.create(c.parse(`{apiVersion: v1, kind: Namespace, metadata: {name: %s}}`, name))
}

func (c controlPlane) definition(kind, group, scope string) *kubeObject {
	return c.create(c.parse(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[1]s.%[2]s},
		spec: {group: %[2]s, scope: %[3]s, names: {kind: %[4]s, plural: %[1]s}, versions: [{name: v1, served: true, storage: true,
		schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, strings.ToLower(kind)+"s", group, scope, kind))
}
