package inspect

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/lifeboat/lifeboat/internal/kube/object"
)

// Options say how much of an object is shown.
type Options struct {
	// ShowSecrets shows the values of Secrets.
	ShowSecrets bool
	// Raw shows objects as they are stored: it removes no field and leaves no object out of "all".
	Raw bool
}

// getter makes the manifests of one query.
type getter struct {
	*Cluster
	Summary
	options Options
	emit    func(json.RawMessage) error
	minor   int
	// defined holds the custom resources whose definitions were printed.
	defined map[string]bool
}

// Get calls emit with a manifest for each object that a query selects, in an order in which
// they can be applied. It holds one at a time. It calls nothing if a named object is absent.
func (c *Cluster) Get(ctx context.Context, q Query, options Options, emit func(json.RawMessage) error) (*Summary, error) {
	picks, err := c.picks(ctx, q)
	if err != nil {
		return nil, err
	}
	g := &getter{Cluster: c, options: options, emit: emit, defined: map[string]bool{}, Summary: Summary{
		Skipped: map[string]int{}, Unreadable: map[string][]Ref{}, Refused: map[string][]Ref{}, Notes: map[string][]Ref{},
	}}
	if !options.Raw {
		if picks, err = g.prepare(ctx, q, picks); err != nil {
			return nil, err
		}
	}
	return &g.Summary, c.walk(ctx, picks, func(s stored) error { return g.add(ctx, s) })
}

// prepare finds the cluster's version, and adds to the picks of "all" what they need.
func (g *getter) prepare(ctx context.Context, q Query, picks []pick) ([]pick, error) {
	err := g.eachReadable(ctx, pick{kind: g.kinds["nodes"]}, func(_ Ref, node *object.Object) {
		if kubelet, err := version.ParseGeneric(object.Text(node.Object, "status", "nodeInfo", "kubeletVersion")); err == nil {
			g.minor = max(g.minor, int(kubelet.Minor()))
		}
	})
	if err != nil || !q.Whole() {
		return picks, err
	}
	// A binding can outlive its namespace, and must not make an absent one look present.
	if present, err := g.HasNamespace(ctx, q.namespace); err != nil || !present {
		return picks, err
	}
	needed, err := g.neededBy(ctx, q, picks)
	return sortPicks(append(picks, needed...)), err
}

// HasNamespace reports whether the store holds the named Namespace, or any for "".
func (c *Cluster) HasNamespace(ctx context.Context, name string) (bool, error) {
	n, err := c.count(ctx, pick{kind: c.kinds[object.Namespaces], name: name})
	return n > 0, err
}

func (g *getter) add(ctx context.Context, s stored) error {
	o, unreadable := g.Decode(s.key, s.value)
	if unreadable != nil && s.Resource == object.Secrets && s.implied && !g.options.ShowSecrets {
		g.Withheld = append(g.Withheld, s.Ref) // It would be left out anyway.
		return nil
	}
	if unreadable != nil {
		g.Unreadable[unreadable.Error()] = append(g.Unreadable[unreadable.Error()], s.Ref)
		g.Encrypted = g.Encrypted || errors.Is(unreadable, object.ErrEncrypted)
		return nil // One object that cannot be read must not hide the others.
	}
	if g.options.Raw {
		g.hideSecret(s, o)
		_, err := g.print(o)
		return err
	}
	if skipped, err := g.skip(ctx, s, o); skipped || err != nil {
		return err
	}
	notes := g.notesOn(s, o)
	more, refused := object.ToManifest(s.Resource, o, object.Target{Minor: g.minor, Definition: g.Definition(s.Resource)})
	if refused != nil {
		g.Refused[refused.Error()] = append(g.Refused[refused.Error()], s.Ref)
	}
	if refused != nil && s.implied || g.hideSecret(s, o) {
		return nil
	}
	size, err := g.print(o)
	// kubectl apply keeps a copy of the manifest in an annotation.
	if size > apivalidation.TotalAnnotationSizeLimitB-lastAppliedRoom {
		more = append(more, "too large for a plain `kubectl apply`; use `kubectl apply --server-side`")
	}
	g.record(s, append(notes, more...))
	return err
}

// lastAppliedRoom is what kubectl apply adds to a manifest's size.
const lastAppliedRoom = len(object.LastApplied + `"annotations":{},` + "\n")

func (g *getter) record(s stored, notes []string) {
	for _, note := range notes {
		g.Notes[note] = append(g.Notes[note], s.Ref)
	}
	if s.implied && s.ID().Home() == "" {
		g.Outside = append(g.Outside, s.Ref)
	}
	if s.Resource == object.Definitions {
		g.defined[s.Name] = true
	}
}

// skip reports whether "all" leaves an object out.
func (g *getter) skip(ctx context.Context, s stored, o *object.Object) (skipped bool, err error) {
	if !s.implied || s.Resource == object.Namespaces {
		return false, nil
	}
	reason := object.WhyRoutine(s.Resource, o, func() (service *object.Object) {
		service, err = g.Lookup(ctx, object.ID{Resource: object.Services, Namespace: s.Namespace, Name: s.Name})
		return service
	})
	switch {
	case reason != "":
		g.Skipped[reason]++
	case s.Namespace != "" && metav1.GetControllerOf(o) != nil && !object.HoldsData(s.Resource):
		g.Operated = append(g.Operated, s.Ref)
	default:
		return false, err
	}
	return true, err
}

// notesOn returns what applying an object would not bring back, from its stored form.
func (g *getter) notesOn(s stored, o *object.Object) (notes []string) {
	if s.Resource == object.Claims && object.Text(o.Object, "spec", "volumeName") != "" {
		notes = append(notes, "will stay pending unless the PersistentVolume in spec.volumeName still exists and its claimRef has no uid")
	}
	if s.Resource == object.Namespaces && o.GetDeletionTimestamp() != nil {
		notes = append(notes, "was being deleted, so some of its objects may be missing; use `lifeboat undelete`, or an earlier --at")
	}
	if g.defined[s.Resource] {
		notes = append(notes, "if the cluster has lost the definition, kubectl creates that and fails on these; apply a second time")
	}
	return notes
}

// hideSecret redacts a Secret unless its values were asked for, and reports whether it is left out.
func (g *getter) hideSecret(s stored, o *object.Object) (withheld bool) {
	switch {
	case s.Resource != object.Secrets || g.options.ShowSecrets || !redact(o):
	case s.implied && !g.options.Raw:
		g.Withheld = append(g.Withheld, s.Ref)
		return true
	default:
		g.Redacted = append(g.Redacted, s.Ref)
	}
	return false
}

// print emits an object, and returns its size as kubectl apply would record it.
func (g *getter) print(o *object.Object) (int, error) {
	manifest, err := json.Marshal(o.Object)
	if err != nil {
		return 0, err
	}
	size := len(manifest)
	for name, value := range o.GetAnnotations() {
		size += len(name) + len(value)
	}
	g.Printed++
	return size, g.emit(escapeInvisible(manifest))
}

// invisible matches the characters that JSON may hold as they are, but that a
// terminal would act on, or that a YAML parser would refuse or take for a line break.
var invisible = regexp.MustCompile(`[\x{7f}-\x{9f}\x{202a}-\x{202e}\x{2066}-\x{2069}\x{feff}\x{fffe}\x{ffff}]`)

func escapeInvisible(manifest []byte) []byte {
	// The pattern is slow, and most manifests are ASCII.
	if !slices.ContainsFunc(manifest, func(b byte) bool { return b >= 0x7f }) {
		return manifest
	}
	return invisible.ReplaceAllFunc(manifest, func(character []byte) []byte {
		return fmt.Appendf(nil, `\u%04x`, []rune(string(character))[0])
	})
}
