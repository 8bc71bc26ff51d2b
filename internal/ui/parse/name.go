// Package parse reads values as people type them. What has one sensible
// meaning is accepted, and what has two is refused with the way to write each.
package parse

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// maxName is the longest name that DNS allows.
const maxName = 253

var (
	clusterName = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?$`)
	regionName  = regexp.MustCompile(`^[a-z]+(-[a-z]+)+-\d+`)
)

// Cluster reads a cluster's name. It drops the slash that a listing of the
// state store adds and the dot that DNS adds, and changes nothing else.
func Cluster(text string) (string, error) {
	name := strings.TrimRight(strings.TrimSpace(text), "/.")
	if len(name) > maxName || !clusterName.MatchString(name) {
		return "", fmt.Errorf("%q is not a cluster's name, which looks like prod.example.com", text)
	}
	return name, nil
}

// Count reads a number of things. A leading zero does not make it octal.
func Count(text string) (int, error) {
	count, err := strconv.ParseUint(strings.TrimSpace(text), 10, 31)
	if err != nil {
		return 0, errors.New("write a whole number, such as 7")
	}
	return int(count), nil
}

// Region reads the name of an AWS region.
func Region(text string) (string, error) {
	name := strings.ToLower(strings.TrimSpace(text))
	switch region := regionName.FindString(name); {
	case region == "":
		return "", fmt.Errorf("%q is not a region's name, which looks like us-east-1", text)
	case region != name:
		return "", fmt.Errorf("%q is not a region; did you mean %s?", text, region)
	}
	return name, nil
}
