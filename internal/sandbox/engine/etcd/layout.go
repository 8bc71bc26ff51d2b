package etcd

import (
	"crypto/tls"
	"fmt"
	"path"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
)

const manifestDir = "k8s.io/manifests/"

// protokubeSuffix tells apart the files of protokube's etcd clusters.
func protokubeSuffix(state engine.State) string {
	if state.Etcd == "main" {
		return ""
	}
	return "-" + state.Etcd
}

func dataDir(state engine.State) string {
	if state.Protokube {
		return "var/etcd/data" + protokubeSuffix(state)
	}
	return "data/" + state.Token
}

func keyDir(state engine.State) string {
	if state.Protokube {
		return "srv"
	}
	return "pki/" + state.Token
}

// manifest stands in for protokube's pod manifest, which only the sandbox reads.
type manifest struct {
	Kind  string       `json:"kind"`
	State engine.State `json:"sandbox"`
}

// stateAsFile returns the name and content of the file that records a state.
func stateAsFile(state engine.State) (string, []byte) {
	if state.Protokube {
		body, _ := yaml.Marshal(manifest{"Pod", state}) // plain strings always marshal
		return manifestDir + "etcd" + protokubeSuffix(state) + ".manifest", body
	}
	return engine.StateFile, state.Encode(peerURL)
}

// readState returns the state that files record. A damaged record counts as none.
func readState(files engine.Files) (engine.State, bool) {
	for name, body := range files {
		var m manifest
		if strings.HasPrefix(name, manifestDir) && yaml.Unmarshal(body, &m) == nil {
			return m.State, m.State.Token != ""
		}
	}
	state := engine.DecodeState(files[engine.StateFile])
	return state, state.Token != ""
}

// issueKeys reissues a member's certificates, as etcd-manager does at every start. Like etcd-manager, it fails on
// a key file that is there but cannot be read.
func issueKeys(files engine.Files, id engine.Identity, state engine.State) error {
	for _, stem := range []string{"clients/server", "peers/me"} {
		stem = path.Join(keyDir(state), stem)
		if key, exists := files[stem+".key"]; exists {
			if _, err := tls.X509KeyPair(files[stem+".crt"], key); err != nil {
				return fmt.Errorf("error loading key %s.key: %w", stem, err)
			}
		}
		leaf := id.ClientsCA.Server(id.Node, hostName(id), "127.0.0.1")
		files[stem+".crt"], files[stem+".key"], files[path.Dir(stem)+"/ca.crt"] = leaf.CertPEM, leaf.KeyPEM, id.ClientsCA.CertPEM
	}
	return nil
}
