package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// document is a cluster spec or an instance group.
type document struct{ unstructured.Unstructured }

func groupPath(name string) string { return "instancegroup/" + name }

func parseDocument(text []byte) (*document, error) {
	data, err := yaml.YAMLToJSON(text)
	if err != nil {
		return nil, err
	}
	d := &document{}
	return d, d.UnmarshalJSON(data)
}

func (d *document) setting(name string) string {
	value, _, _ := unstructured.NestedString(d.Object, "spec", name)
	return value
}

// etcdVersion returns that of a spec's first etcd cluster, or "".
func (d *document) etcdVersion() string {
	var cluster struct {
		Spec struct{ EtcdClusters []struct{ Version string } }
	}
	if text, _ := d.MarshalJSON(); json.Unmarshal(text, &cluster) != nil || len(cluster.Spec.EtcdClusters) == 0 {
		return ""
	}
	return cluster.Spec.EtcdClusters[0].Version
}

func (c *Cluster) readDocument(path string) (*document, error) {
	text, found := c.get(path)
	if !found {
		return nil, fmt.Errorf("the state store has no %s of %s; if the cluster was deleted, 'lifeboat doctor' says how to get it back", path, c.Name)
	}
	d, err := parseDocument(text)
	if err != nil {
		return nil, fmt.Errorf("reading %s of %s: %w", path, c.Name, err)
	}
	return d, nil
}

// writeDocument stores a document as kops does, with a new generation if its spec has changed.
func (c *Cluster) writeDocument(path string, d *document) error {
	if old, err := c.readDocument(path); err == nil && !reflect.DeepEqual(old.Object["spec"], d.Object["spec"]) {
		d.SetGeneration(old.GetGeneration() + 1)
	}
	text, err := yaml.Marshal(d.Object)
	if err == nil {
		c.put(path, string(text))
	}
	return err
}

// editDocument changes one setting, as kops edit does.
func (c *Cluster) editDocument(path, setting, value string) error {
	d, err := c.readDocument(path)
	if err != nil {
		return err
	}
	if err := unstructured.SetNestedField(d.Object, value, "spec", setting); err != nil {
		return err
	}
	return c.writeDocument(path, d)
}

// kopsReplace stores each document of a file, as kops replace does. Only with force does it create one.
func (c *Cluster) kopsReplace(file string, force bool) error {
	for text := range strings.SplitSeq(file, "\n---\n") {
		d, err := parseDocument([]byte(text))
		if err != nil {
			return errors.New("the file is not a cluster spec with instance groups; 'lifeboat show SET --spec' prints one")
		}
		path, cluster := groupPath(d.GetName()), d.GetLabels()["kops.k8s.io/cluster"]
		if d.GetKind() == "Cluster" {
			path, cluster = "config", d.GetName()
		} else if d.GetKind() != "InstanceGroup" {
			return fmt.Errorf("the sandbox replaces only a Cluster or an InstanceGroup, not a %q", d.GetKind())
		}
		if cluster != c.Name {
			return fmt.Errorf("%s %q is of the cluster %q, and the sandbox has %s", d.GetKind(), d.GetName(), cluster, c.Name)
		}
		if _, found := c.get(path); !found && !force {
			return fmt.Errorf("%s %q does not exist; add --force to create it", d.GetKind(), d.GetName())
		}
		if err := c.writeDocument(path, d); err != nil {
			return err
		}
	}
	return nil
}
