//go:build !linux

package atomicfile

func newDraft(target string) (*draft, error) { return newNamedDraft(target) }
