package disk

import (
	"errors"
	"regexp"

	"github.com/lifeboat/lifeboat/internal/etcddata/wire"
)

// state is etcd-manager's record of the cluster that a volume belongs to.
type state struct {
	etcdVersion, token string
	nodes              []string
	// quarantined is set while etcd-manager copies a backup in, key by key, or is about to.
	quarantined bool
}

var (
	// A token names a directory, and etcd-manager makes it from base64's URL alphabet.
	tokenPattern   = regexp.MustCompile(`^[\w=-][\w=.-]{0,127}$`)
	versionPattern = regexp.MustCompile(`^v?\d{1,4}\.\d{1,4}\.[\w.+-]{1,32}$`)
)

// parseState decodes the protobuf message EtcdState.
func parseState(data []byte) (state, error) {
	if len(data) == 0 {
		return state{}, problem(BadState, "the state file is empty, so etcd-manager would not start etcd")
	}
	var s state
	var cluster []byte
	outer := wire.Each(data, func(f wire.Field) {
		switch f.Number {
		case 2:
			cluster = f.Bytes
		case 3:
			s.etcdVersion = string(f.Bytes)
		case 4:
			s.quarantined = f.Int != 0
		}
	})
	inner := wire.Each(cluster, func(f wire.Field) {
		switch f.Number {
		case 5:
			s.token = string(f.Bytes)
		case 7:
			s.nodes = append(s.nodes, string(wire.Find(f.Bytes, 1)))
		}
	})
	switch {
	case errors.Join(outer, inner) != nil:
		return state{}, problem(BadState, "the state file does not parse")
	case !tokenPattern.MatchString(s.token):
		return state{}, problem(BadState, "the state file holds no valid cluster token")
	case !versionPattern.MatchString(s.etcdVersion):
		return state{}, problem(BadState, "the state file holds no valid etcd version")
	}
	return s, nil
}
