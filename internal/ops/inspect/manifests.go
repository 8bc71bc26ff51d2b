package inspect

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
)

// Options say how much of an object is shown.
type Options struct {
	// ShowSecrets shows the values of Secrets.
	ShowSecrets bool
	// Raw shows objects as they are stored: it removes no field and leaves no object out of "all".
	Raw bool
}

// Manifests are objects in an order in which they can be applied, and what there is to know before doing so.
type Manifests struct {
	Objects []json.RawMessage
	// Skipped counts, by reason, the objects that "all" left out as not worth applying.
	Skipped map[string]int
	// Unreadable holds the objects that could not be decoded.
	Unreadable []Item
	// Withheld holds the Secrets that "all" left out. Redacted holds those that were
	// asked for, with a marker for each value that the API server refuses.
	Withheld, Redacted []Ref
	// Claims holds the PersistentVolumeClaims that name the volume they were bound to.
	Claims []Ref
}

// Get returns the objects that a query selects, without the fields that the server sets.
func (c *Cluster) Get(ctx context.Context, q Query, options Options) (*Manifests, error) {
	m := &Manifests{Objects: []json.RawMessage{}, Skipped: map[string]int{}}
	return m, c.walk(ctx, q, func(s stored) error {
		o, unreadable := decode(s.value)
		if unreadable != nil {
			m.Unreadable = append(m.Unreadable, Item{Ref: s.Ref, Unreadable: unreadable.Error()})
			return nil //nolint:nilerr // One object that cannot be read must not hide the others.
		}
		if s.implied && !options.Raw {
			reason, err := c.whySkip(ctx, s.Ref, o)
			if err != nil || reason != "" {
				m.Skipped[reason]++
				return err
			}
		}
		return m.add(s, o, options)
	})
}

func (m *Manifests) add(s stored, o *object, options Options) error {
	if !options.Raw {
		clean(s.Resource, o)
	}
	if s.Resource == secrets && !options.ShowSecrets && redact(o) {
		if s.implied && !options.Raw {
			m.Withheld = append(m.Withheld, s.Ref)
			return nil
		}
		m.Redacted = append(m.Redacted, s.Ref)
	}
	if s.Resource == claims && child(o.Object, "spec")["volumeName"] != nil {
		m.Claims = append(m.Claims, s.Ref)
	}
	manifest, err := json.Marshal(o.Object)
	m.Objects = append(m.Objects, escapeInvisible(manifest))
	return err
}

// invisible matches the characters that JSON may hold as they are, but that a
// terminal would act on, or that a YAML parser would refuse or take for a line break.
var invisible = regexp.MustCompile(`[\x{7f}-\x{9f}\x{202a}-\x{202e}\x{2066}-\x{2069}\x{feff}\x{fffe}\x{ffff}]`)

func escapeInvisible(manifest []byte) []byte {
	return invisible.ReplaceAllFunc(manifest, func(character []byte) []byte {
		return fmt.Appendf(nil, `\u%04x`, []rune(string(character))[0])
	})
}
