package embedded

import (
	"context"
	"fmt"
	"slices"

	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"
)

// etcd counts the rest of a range for every page, so pages must be large to be
// fast, and small to bound memory. Hence large pages of keys, then small ones of values.
const (
	keysPerPage   = 50_000
	valuesPerPage = 64
)

// Keys calls visit for every key with the prefix, in order, until it fails.
func (e *Etcd) Keys(ctx context.Context, prefix string, visit func(key string) error) error {
	return e.pages(ctx, prefix, func(page []*mvccpb.KeyValue) error {
		for _, kv := range page {
			if err := visit(string(kv.Key)); err != nil {
				return err
			}
		}
		return nil
	})
}

// Each is Keys with the values.
func (e *Etcd) Each(ctx context.Context, prefix string, visit func(key string, value []byte) error) error {
	return e.pages(ctx, prefix, func(page []*mvccpb.KeyValue) error {
		for keys := range slices.Chunk(page, valuesPerPage) {
			kvs, err := e.get(ctx, string(keys[0].Key), clientv3.WithRange(after(keys)))
			if err != nil {
				return err
			}
			for _, kv := range kvs {
				if err := visit(string(kv.Key), kv.Value); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// Get returns a key's value, and whether the key exists.
func (e *Etcd) Get(ctx context.Context, key string) ([]byte, bool, error) {
	kvs, err := e.get(ctx, key)
	if err != nil || len(kvs) == 0 {
		return nil, false, err
	}
	return kvs[0].Value, true, nil
}

func (e *Etcd) pages(ctx context.Context, prefix string, visit func([]*mvccpb.KeyValue) error) error {
	for from := max(prefix, "\x00"); ; {
		page, err := e.get(ctx, from, clientv3.WithRange(clientv3.GetPrefixRangeEnd(prefix)), clientv3.WithKeysOnly(), clientv3.WithLimit(keysPerPage))
		if err != nil {
			return err
		}
		if err := visit(page); err != nil || len(page) < keysPerPage {
			return err
		}
		from = after(page)
	}
}

// after returns the smallest key above those given.
func after(kvs []*mvccpb.KeyValue) string { return string(kvs[len(kvs)-1].Key) + "\x00" }

func (e *Etcd) get(ctx context.Context, key string, options ...clientv3.OpOption) ([]*mvccpb.KeyValue, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	var response *clientv3.GetResponse
	err := e.guard.run(func() (err error) {
		response, err = e.client.Get(ctx, key, append(options, clientv3.WithSerializable())...)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read %q from the copy: %w", key, err)
	}
	return response.Kvs, nil
}
