package kops

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"io"
	"path"
	"regexp"
	"strings"

	"sigs.k8s.io/yaml"
)

// maxUserData is far more than EC2's 16 KiB of user data hold when kops compresses them.
const maxUserData = 1 << 20

// Boot is what an instance's user data tells nodeup: where its config is, and
// which hash that file must have.
type Boot struct {
	ConfigBase        string
	InstanceGroupName string
	InstanceGroupRole string
	NodeupConfigHash  string
}

// kops's script writes the Boot from a here-document or, under compressUserData, from one line.
var (
	plainBoot      = regexp.MustCompile(`(?s)<< '__EOF_KUBE_ENV'\r?\n(.*?)\n__EOF_KUBE_ENV`)
	compressedBoot = regexp.MustCompile(`echo "([A-Za-z0-9+/=]+)" \| base64 -d \| gzip -d > conf/kube_env\.yaml`)
)

// ParseUserData finds the Boot in user data, which may be gzipped or a MIME
// archive. It returns nil unless nodeup would read its config from the state
// store and check it: never before kops 1.22, and not on today's workers.
func ParseUserData(script []byte) *Boot {
	if unzipped := gunzip(script); unzipped != nil {
		script = unzipped
	}
	var text []byte
	if match := plainBoot.FindSubmatch(script); match != nil {
		text = match[1]
	} else if match := compressedBoot.FindSubmatch(script); match != nil {
		zipped, _ := base64.StdEncoding.DecodeString(string(match[1])) // what does not decode does not unzip
		text = gunzip(zipped)
	}
	var boot Boot
	if yaml.Unmarshal(text, &boot) != nil || boot.ConfigBase == "" || boot.InstanceGroupName == "" || boot.NodeupConfigHash == "" {
		return nil
	}
	return &boot
}

// gunzip returns nil for data that is not gzipped.
func gunzip(data []byte) []byte {
	reader, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil
	}
	unzipped, err := io.ReadAll(io.LimitReader(reader, maxUserData))
	if err != nil {
		return nil
	}
	return unzipped
}

// nodeupKey returns where an instance group's nodeup config is, below the config base.
func nodeupKey(role, instanceGroup string) string {
	dir := strings.ToLower(role)
	if role == "ControlPlane" {
		dir = "control-plane"
	}
	return path.Join("igconfig", dir, instanceGroup, "nodeupconfig.yaml")
}
