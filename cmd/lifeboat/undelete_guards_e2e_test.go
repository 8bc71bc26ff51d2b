//go:build e2e

package main

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	clientv3 "go.etcd.io/etcd/client/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lifeboat/lifeboat/internal/kube/object"
)

// etcdGuards each get a namespace of their name.
var etcdGuards = []struct {
	name string
	test func(c controlPlane, namespace string)
}{
	{"event", leavesAnEvent},
	{"made-again", sparesWhatWasMadeAgain},
	{"other-cluster", keepsClustersApart},
	{"unserved", keepsOutAnUnservedVersion},
	{"taken", keepsOutTakenAddresses},
	{"reserved", reservesAddresses},
	{"undecodable", takesBackWhatCannotBeDecoded},
	{"left-undecodable", takesBackWhatAKilledRunLeft},
	{"left-on-trial", keepsWhatAKilledRunTried},
	{"rotated", func(c controlPlane, namespace string) { keepsOutARotatedKey(c, namespace, "old") }},
	{"rotated-same-name", func(c controlPlane, namespace string) { keepsOutARotatedKey(c, namespace, "current") }},
}

func (c controlPlane) configMap(namespace, name, value string) *kubeObject {
	return c.create(c.parse(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: %s}, data: {value: %s}}`, namespace, name, value))
}

func (c controlPlane) nodePortService(namespace, name, ip string, port int64) *kubeObject {
	return c.parse(`{apiVersion: v1, kind: Service, metadata: {namespace: %s, name: %s},
		spec: {type: NodePort, clusterIP: %q, ports: [{port: 80, nodePort: %d}]}}`, namespace, name, ip, port)
}

func (c controlPlane) put(key, value string, options ...clientv3.OpOption) {
	_, err := c.etcd.Put(c.t.Context(), key, value, options...)
	c.must(err)
}

// plant leaves a deleted value in etcd's history, which the API server of today could not have written.
func (c controlPlane) plant(key, value string) {
	c.put(key, value)
	_, err := c.etcd.Delete(c.t.Context(), key)
	c.must(err)
}

// keysSince returns the keys under a prefix that etcd had at any time from a revision on.
func (c controlPlane) keysSince(revision int64, prefix string) []string {
	keys := map[string]bool{}
	for last := c.revision(); revision <= last; revision++ {
		answer, err := c.etcd.Get(c.t.Context(), prefix, clientv3.WithPrefix(), clientv3.WithRev(revision))
		c.must(err)
		for _, pair := range answer.Kvs {
			keys[string(pair.Key)] = true
		}
	}
	return slices.Sorted(maps.Keys(keys))
}

func (c controlPlane) wantNoKeys(revision int64, prefix string) {
	c.t.Helper()
	if keys := c.keysSince(revision, prefix); len(keys) > 0 {
		c.t.Errorf("etcd got %s", keys)
	}
}

func (c controlPlane) wantItself(o *kubeObject) {
	c.t.Helper()
	if live := c.live(o); live == nil || live.GetUID() != o.GetUID() {
		c.t.Errorf("%s has UID %s no longer: %v", o.GetName(), o.GetUID(), live)
	}
}

func (c controlPlane) wantNew(o *kubeObject) {
	c.t.Helper()
	if live := c.live(o); live == nil || live.GetUID() == o.GetUID() {
		c.t.Errorf("%s is no new object: %v", o.GetName(), live)
	}
}

func (p *process) mentions(want string) {
	p.t.Helper()
	if out := p.stdout.String() + p.stderr.String(); !strings.Contains(strings.Join(strings.Fields(out), " "), want) {
		p.t.Errorf("%q is not in:\n%s", want, out)
	}
}

func leavesAnEvent(c controlPlane, namespace string) {
	c.delete(c.configMap(namespace, "a", "one"))
	c.undelete(c.save(), "-n "+namespace).exits(exitDone)
	events, err := c.clientOf(c.parse(`{apiVersion: v1, kind: Event}`)).List(c.t.Context(), metav1.ListOptions{FieldSelector: "reason=Undeleted"})
	c.must(err)
	if len(events.Items) != 1 || !strings.HasPrefix(fmt.Sprint(events.Items[0].Object["message"]), "User alice put 1 object from ") {
		c.t.Errorf("the Events are %v", events.Items)
	}
}

func sparesWhatWasMadeAgain(c controlPlane, namespace string) {
	early, other := c.configMap(namespace, "early", "old"), c.configMap(namespace, "other", "old")
	c.delete(early, other, c.configMap(namespace, "late", "old"))
	early = c.configMap(namespace, "early", "new")

	// The pause, which a Secret brings about, gives the time to take a name after the plan is made.
	lease := c.create(c.parse(`{apiVersion: coordination.k8s.io/v1, kind: Lease,
		metadata: {name: kube-controller-manager, namespace: kube-system}, spec: {holderIdentity: leader, leaseDurationSeconds: 15}}`))
	defer c.delete(lease)
	c.delete(c.create(c.parse(`{apiVersion: v1, kind: Secret, metadata: {namespace: %s, name: a}}`, namespace)))
	lifeboat := c.undelete(c.save(), "-n "+namespace).start()
	c.await("the pause", func() bool { return c.live(lease).GetResourceVersion() != lease.GetResourceVersion() })
	late := c.configMap(namespace, "late", "new")
	lifeboat.exits(exitFailed).mentions("made again with other data")
	for _, o := range []*kubeObject{early, late, other} {
		c.wantItself(o)
	}
	if holder, _, _ := unstructured.NestedString(c.live(lease).Object, "spec", "holderIdentity"); holder != "" {
		c.t.Errorf("%s still holds the Lease", holder)
	}
}

func keepsClustersApart(c controlPlane, namespace string) {
	lost, prefix := c.configMap(namespace, "a", "one"), "/registry/configmaps/"+namespace+"/"
	uid := []byte(c.live(c.parse(`{apiVersion: v1, kind: Namespace, metadata: {name: kube-system}}`)).GetUID())
	home := []byte(c.live(c.parse(`{apiVersion: v1, kind: Namespace, metadata: {name: %s}}`, namespace)).GetUID())
	all, err := c.etcd.Get(c.t.Context(), "/registry/", clientv3.WithPrefix())
	c.must(err)
	other := c
	other.etcd = c.startEtcd()
	for _, pair := range all.Kvs {
		value := bytes.ReplaceAll(pair.Value, uid, bytes.Repeat([]byte("1"), len(uid)))
		other.put(string(pair.Key), string(bytes.ReplaceAll(value, home, bytes.Repeat([]byte("2"), len(home)))))
	}
	_, err = other.etcd.Delete(c.t.Context(), prefix+"a")
	c.must(err)
	c.delete(lost)
	ours, theirs, words := c.save(), other.save(), "-n "+namespace
	ourRevision, theirRevision := c.revision(), other.revision()

	other.undelete(ours, words+" --through etcd").exits(exitRefused).mentions("the etcd that answers is not the one behind context x")
	c.undelete(theirs, words).exits(exitRefused).mentions("comes from another cluster")
	c.undelete(theirs, words+" --skip-check identity --through etcd").exits(exitRefused).mentions("not known to be this cluster's")
	c.wantNoKeys(ourRevision, prefix)
	other.undelete(ours, words).exits(exitDone)
	c.wantNew(lost)
	other.wantNoKeys(theirRevision, prefix)
}

func keepsOutAnUnservedVersion(c controlPlane, namespace string) {
	key := "/registry/poddisruptionbudgets/" + namespace + "/a"
	c.plant(key, `{"apiVersion": "policy/v1beta1", "kind": "PodDisruptionBudget", "spec": {"minAvailable": 1, "selector": {"matchLabels": {"a": "b"}}},
		"metadata": {"name": "a", "namespace": "`+namespace+`", "uid": "old"}}`)
	source, revision := c.save(), c.revision()
	c.undelete(source, "--through etcd -n "+namespace).exits(exitFailed).mentions("the cluster does not serve policy/v1beta1")
	c.wantNoKeys(revision, key)
	c.undelete(source, "-n "+namespace).exits(exitDone)
	c.wantNew(c.parse(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: a, namespace: %s, uid: old}}`, namespace))
}

func keepsOutTakenAddresses(c controlPlane, namespace string) {
	const anyAddress = `{apiVersion: v1, kind: Service, metadata: {namespace: %s, name: %s}, spec: {type: NodePort, ports: [{port: 80}]}}`
	ip, port := c.create(c.parse(anyAddress, namespace, "ip")), c.create(c.parse(anyAddress, namespace, "port"))
	oldIP, _, _ := unstructured.NestedString(ip.Object, "spec", "clusterIP")
	oldPort, _, _ := unstructured.NestedInt64(object.Children(object.Child(port.Object, "spec"), "ports")[0], "nodePort")
	c.delete(ip, port)
	source := c.save()
	c.create(c.nodePortService("default", "has-ip", oldIP, 30023))
	c.create(c.nodePortService("default", "has-port", "100.64.0.23", oldPort))
	revision := c.revision()
	c.undelete(source, "--through etcd -n "+namespace).exits(exitFailed).mentions("its old cluster IP or node port is taken")
	c.wantNoKeys(revision, "/registry/services/specs/"+namespace+"/")
	c.undelete(source, "-n "+namespace).exits(exitDone)
	c.wantNew(ip)
	c.wantNew(port)
}

func reservesAddresses(c controlPlane, namespace string) {
	service := c.create(c.nodePortService(namespace, "a", "100.64.0.31", 30031))
	c.delete(service)
	c.undelete(c.save(), "-n "+namespace).exits(exitDone)
	c.wantItself(service)
	for _, rival := range []*kubeObject{c.nodePortService(namespace, "ip", "100.64.0.31", 30032), c.nodePortService(namespace, "port", "100.64.0.32", 30031)} {
		if _, err := c.clientOf(rival).Create(c.t.Context(), rival, metav1.CreateOptions{}); err == nil || !strings.Contains(err.Error(), "already allocated") {
			c.t.Errorf("asking for the same %s gives %v", rival.GetName(), err)
		}
	}
}

// undecodableRole is good JSON, and no Role.
func undecodableRole(namespace string) (key, value string) {
	return "/registry/roles/" + namespace + "/bad", `{"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "rules": 5,
		"metadata": {"name": "bad", "namespace": "` + namespace + `", "uid": "bad"}}`
}

func takesBackWhatCannotBeDecoded(c controlPlane, namespace string) {
	good := c.configMap(namespace, "good", "one")
	c.delete(good)
	key, value := undecodableRole(namespace)
	c.plant(key, value)
	c.undelete(c.save(), "-n "+namespace).exits(exitFailed).mentions("taken back")
	c.wantNoKeys(c.revision(), key)
	c.wantItself(good)
}

func takesBackWhatAKilledRunLeft(c controlPlane, namespace string) {
	key, value := undecodableRole(namespace)
	c.plant(key, value)
	c.put(key, value)
	defer c.plant(key, value) // A failure must not break the other tests.
	c.undelete(c.save(), "-n "+namespace).exits(exitFailed).mentions("taken back")
	c.wantNoKeys(c.revision(), key)
}

func keepsWhatAKilledRunTried(c controlPlane, namespace string) {
	secret, key := c.create(c.parse(`{apiVersion: v1, kind: Secret, metadata: {namespace: %s, name: a}}`, namespace)), "/registry/secrets/"+namespace+"/a"
	stored, err := c.etcd.Get(c.t.Context(), key)
	c.must(err)
	c.delete(secret)
	source := c.save()
	lease, err := c.etcd.Grant(c.t.Context(), 600)
	c.must(err)
	c.put(key, string(stored.Kvs[0].Value), clientv3.WithLease(lease.ID))
	c.undelete(source, "-n "+namespace).exits(exitDone)
	_, err = c.etcd.Revoke(c.t.Context(), lease.ID)
	c.must(err)
	c.wantItself(secret)
}

func keepsOutARotatedKey(c controlPlane, namespace, keyName string) {
	oldKey, prefix := strings.Repeat("o", 32), "/registry/secrets/"+namespace+"/"
	block, err := aes.NewCipher([]byte(oldKey))
	c.must(err)
	gcm, err := cipher.NewGCMWithRandomNonce(block)
	c.must(err)
	var secrets []*kubeObject
	for _, name := range []string{"a", "b", "c"} {
		secret := c.parse(`{apiVersion: v1, kind: Secret, metadata: {namespace: %s, name: %s}, data: {password: b2xk}}`, namespace, name)
		secret.SetUID(types.UID(namespace + name))
		plain, err := secret.MarshalJSON()
		c.must(err)
		c.plant(prefix+name, "k8s:enc:aesgcm:v1:"+keyName+":"+string(gcm.Seal(nil, nil, plain, []byte(prefix+name))))
		secrets = append(secrets, secret)
	}
	c.delete(c.configMap(namespace, "a", "one"))
	source, revision := c.save(), c.revision()
	c.undelete(source, "-n "+namespace).exits(exitRefused).mentions("encrypted")
	c.wantNoKeys(c.revision(), prefix)
	if tried := c.keysSince(revision, prefix); len(tried) > 1 {
		c.t.Errorf("one value shows that the key is gone, but etcd got %s", tried)
	}
	c.must(os.WriteFile(c.path("old.yaml"), encryptionConfig(keyName, oldKey), 0o600))
	c.undelete(source, "-n "+namespace+" --encryption-config "+c.path("old.yaml")).exits(exitDone)
	for _, secret := range secrets {
		c.wantNew(secret)
	}
}
