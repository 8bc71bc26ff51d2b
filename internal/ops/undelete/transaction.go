package undelete

import (
	"context"
	"slices"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/lists"
)

const (
	// etcd takes 128 operations and 1.5 MiB in one request, unless it is told otherwise.
	mostOperations = 120
	mostBytes      = 1 << 20
	etcdLimit      = 30 * time.Second
)

// transaction is writes that happen together, and only if none of their keys has changed since it was read.
type transaction struct {
	unchanged []clientv3.Cmp
	writes    []clientv3.Op
}

// put writes a key that was last written at a revision, or is absent for 0.
func (t *transaction) put(key string, value []byte, revision int64, options ...clientv3.OpOption) {
	t.unchanged = append(t.unchanged, clientv3.Compare(clientv3.ModRevision(key), "=", revision))
	t.writes = append(t.writes, clientv3.OpPut(key, string(value), options...))
}

func (t *transaction) remove(key string, revision int64) {
	t.unchanged = append(t.unchanged, clientv3.Compare(clientv3.ModRevision(key), "=", revision))
	t.writes = append(t.writes, clientv3.OpDelete(key))
}

// commit returns the revision of the writes, or 0 if a key had changed. An interrupt does not
// cut it short, since writes whose outcome is not known would not be read back.
func (p *Plan) commit(ctx context.Context, t *transaction) (int64, error) {
	if err := explainAPI(ctx, ctx.Err()); err != nil {
		return 0, err
	}
	answer, err := p.txn(context.WithoutCancel(ctx), t.unchanged, t.writes)
	if err != nil || !answer.Succeeded {
		return 0, err
	}
	return answer.Header.Revision, nil
}

func (p *Plan) txn(ctx context.Context, conditions []clientv3.Cmp, operations []clientv3.Op) (*clientv3.TxnResponse, error) {
	limited, cancel := context.WithTimeout(ctx, etcdLimit)
	defer cancel()
	answer, err := p.request.Etcd.Txn(limited).If(conditions...).Then(operations...).Commit()
	return answer, explainEtcd(ctx, err)
}

func explainEtcd(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil {
		return explainAPI(ctx, err)
	}
	return failure.New("a request to etcd failed: %w", err).Next("Run this again: it leaves alone what exists. `lifeboat verify` checks etcd.")
}

// readKey returns nil if the key is absent.
func (p *Plan) readKey(ctx context.Context, key string) (*mvccpb.KeyValue, error) {
	answer, err := p.txn(ctx, nil, []clientv3.Op{clientv3.OpGet(key)})
	if err != nil {
		return nil, err
	}
	return lists.First(answer.Responses[0].GetResponseRange().GetKvs(), func(*mvccpb.KeyValue) bool { return true }), nil
}

// readKeys calls visit for each of the objects that the live etcd has.
func (p *Plan) readKeys(ctx context.Context, ids []object.ID, visit func(object.ID, *mvccpb.KeyValue)) error {
	const atOnce = 40 // Each may be 1.5 MiB, and an answer at most 64.
	for chunk := range slices.Chunk(ids, atOnce) {
		answer, err := p.txn(ctx, nil, lists.Map(chunk, func(id object.ID) clientv3.Op { return clientv3.OpGet(p.cluster.Key(id)) }))
		if err != nil {
			return err
		}
		for i, response := range answer.Responses {
			for _, pair := range response.GetResponseRange().GetKvs() {
				visit(chunk[i], pair)
			}
		}
	}
	return nil
}
