package inspect

import "github.com/lifeboat/lifeboat/internal/kube/object"

// Ref names an object. Its fields come from etcd, and may hold any bytes.
type Ref struct {
	Resource  string `json:"resource"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// ID returns the Ref without its kind.
func (r Ref) ID() object.ID {
	return object.ID{Resource: r.Resource, Namespace: r.Namespace, Name: r.Name}
}

// Path returns the object's name, after its namespace if it has one.
func (r Ref) Path() string {
	if r.Namespace == "" {
		return r.Name
	}
	return r.Namespace + "/" + r.Name
}

// Title returns the object's kind and path, such as "Secret shop/db".
func (r Ref) Title() string { return r.Kind + " " + r.Path() }

// stored is an object as etcd holds it.
type stored struct {
	Ref
	key     string
	value   []byte
	implied bool
}
