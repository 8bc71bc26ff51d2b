package undelete

import (
	"slices"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kube/inspect"
)

// Refusal returns why the plan would do harm, or nil. Such a plan can be shown, and Execute does not carry it out.
func (p *Plan) Refusal() error { return p.refusal }

func (p *Plan) findHarm() error {
	if len(p.With(Create)) == 0 || !p.lacksKey() || p.waived("secrets") {
		return nil
	}
	return failure.Refused("some objects are encrypted at rest, and an operator could make new ones in their place if the rest came back first").
		Next("%s To go on without them, pass --skip-check identity:secrets.", inspect.EncryptionHint)
}

// lacksKey reports whether a missing object cannot come back because it is encrypted.
func (p *Plan) lacksKey() bool {
	return slices.ContainsFunc(p.With(Failed), func(item *Item) bool { return item.encrypted && !item.past.now.exists })
}
