package bolt

import (
	"bytes"
	"context"
)

const (
	bucketHeaderSize = 16 // root page, sequence
	maxDepth         = 64
)

// Visitor is given each pair of a top-level bucket in key order. The slices
// are only valid during the call.
type Visitor func(key, value []byte) error

// Walk checks the buckets for which choose returns a Visitor, and visits their
// pairs. If that is all of them, it has checked the whole file.
func (f *File) Walk(ctx context.Context, choose func(bucket string) Visitor) error {
	w := &walker{File: f, ctx: ctx, used: make([]bool, f.pages)}
	whole := true
	err := w.tree(f.root, 0, bounds{}, func(e element, depth int) error {
		if !e.bucket {
			return damaged("the root holds %q, which is not a bucket", e.key)
		}
		visit := choose(string(e.key))
		if visit == nil {
			whole = false
			return nil
		}
		return w.bucket(e.value, depth+1, visit)
	})
	if err != nil || !whole {
		return err
	}
	return w.checkFreelist()
}

type walker struct {
	*File
	ctx     context.Context
	used    []bool
	buffers [maxDepth]page // one for each level, so that a walk allocates almost nothing
}

// bounds holds the keys that a subtree may have: low <= key < high. Nil is unbounded.
type bounds struct{ low, high []byte }

type leafFunc func(e element, depth int) error

func (w *walker) bucket(header []byte, depth int, visit Visitor) error {
	leaf := func(e element, _ int) error {
		if e.bucket {
			return damaged("key %x is marked as a nested bucket, which etcd never makes", e.key)
		}
		return visit(e.key, e.value)
	}
	if len(header) < bucketHeaderSize {
		return Damage("a bucket's header is cut short")
	}
	if root := le.Uint64(header); root != 0 {
		return w.tree(root, depth, bounds{}, leaf)
	}
	inline := page(header[bucketHeaderSize:])
	if len(inline) < headerSize || inline.flags() != leafPage {
		return Damage("a small bucket does not hold a leaf page")
	}
	return w.elements(0, inline, depth, bounds{}, leaf)
}

func (w *walker) tree(id uint64, depth int, within bounds, leaf leafFunc) error {
	if w.ctx.Err() != nil {
		return context.Cause(w.ctx)
	}
	if depth >= maxDepth {
		return damaged("page %d is more than %d levels deep", id, maxDepth)
	}
	p, err := w.load(id, w.buffers[depth])
	if err != nil {
		return err
	}
	w.buffers[depth] = p
	if p.flags() != leafPage && (p.flags() != branchPage || p.count() == 0) {
		return damaged("page %d is neither a branch nor a leaf", id)
	}
	return w.elements(id, p, depth, within, leaf)
}

func (w *walker) elements(id uint64, p page, depth int, within bounds, leaf leafFunc) error {
	for i := range p.count() {
		e, ok := p.element(i)
		own := bounds{low: e.key, high: within.high}
		if ok && i+1 < p.count() {
			var next element
			next, ok = p.element(i + 1)
			own.high = next.key
		}
		if !ok {
			return damaged("an entry of page %d lies outside the page", id)
		}
		if bytes.Compare(e.key, within.low) < 0 || own.high != nil && bytes.Compare(e.key, own.high) >= 0 {
			return damaged("the keys of page %d are out of order", id)
		}
		var err error
		if p.flags() == branchPage {
			err = w.tree(e.child, depth+1, own, leaf)
		} else {
			err = leaf(e, depth)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
