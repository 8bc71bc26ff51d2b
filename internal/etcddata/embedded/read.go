package embedded

import (
	"context"
	"fmt"

	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/storage/mvcc"
)

// A value may be over a megabyte, so pages of values are small.
const (
	keysPerPage   = 10_000
	valuesPerPage = 64
)

// View is the keys of an open copy at one revision.
type View struct {
	engine   *engine
	revision int64
}

// Keys calls visit for every key with the prefix, in order, until it fails.
func (v View) Keys(ctx context.Context, prefix string, visit func(key string) error) error {
	return v.scan(ctx, prefix, mvcc.RangeOptions{Limit: keysPerPage, FastKeysOnly: true}, func(kv *mvccpb.KeyValue) error {
		return visit(string(kv.Key))
	})
}

// Each is Keys with the values.
func (v View) Each(ctx context.Context, prefix string, visit func(key string, value []byte) error) error {
	return v.scan(ctx, prefix, mvcc.RangeOptions{Limit: valuesPerPage}, func(kv *mvccpb.KeyValue) error {
		return visit(string(kv.Key), kv.Value)
	})
}

// Get returns a key's value, and whether the key exists.
func (v View) Get(ctx context.Context, key string) ([]byte, bool, error) {
	kvs, err := v.read(ctx, key, nil, mvcc.RangeOptions{})
	if err != nil || len(kvs) == 0 {
		return nil, false, err
	}
	return kvs[0].Value, true, nil
}

func (v View) scan(ctx context.Context, prefix string, options mvcc.RangeOptions, visit func(*mvccpb.KeyValue) error) error {
	end := []byte(clientv3.GetPrefixRangeEnd(prefix))
	if string(end) == "\x00" {
		end = []byte{} // The store's way to say that there is no end.
	}
	for from := max(prefix, "\x00"); ; {
		page, err := v.read(ctx, from, end, options)
		if err != nil {
			return err
		}
		for _, kv := range page {
			if err := visit(kv); err != nil {
				return err
			}
		}
		if int64(len(page)) < options.Limit {
			return nil
		}
		from = string(page[len(page)-1].Key) + "\x00"
	}
}

func (v View) read(ctx context.Context, key string, end []byte, options mvcc.RangeOptions) ([]*mvccpb.KeyValue, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	options.Rev = v.revision
	var result *mvcc.RangeResult
	err := v.engine.guard.run(func() (err error) {
		result, err = v.engine.kv.Range(ctx, []byte(key), end, options)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read %q from the copy: %w", key, err)
	}
	return result.KVs, nil
}
