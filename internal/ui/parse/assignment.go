package parse

import (
	"fmt"
	"regexp"
	"strings"
)

var assignment = regexp.MustCompile(`^(?:([^\s/=]+)/([^\s/=]+) *= *)?(snap-[0-9a-f]+)$`)

// Assignment reads a snapshot's id, alone or after its member as in
// main/a=snap-0123. With no member, etcd and member are empty.
func Assignment(text string) (etcd, member, snapshot string, err error) {
	match := assignment.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return "", "", "", fmt.Errorf("%q is neither a snapshot's id nor a member and its snapshot", text)
	}
	return match[1], match[2], match[3], nil
}
