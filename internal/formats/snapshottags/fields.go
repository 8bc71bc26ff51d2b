package snapshottags

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
	"github.com/lifeboat/lifeboat/internal/lists"
)

// fields are several facts in one tag's value: "key=value key=value".
type fields map[string]string

var escaper = volumetags.Escaper

func (f fields) String() string {
	pairs := lists.Map(sortedKeys(f), func(key string) string { return escaper.Replace(key) + "=" + escaper.Replace(f[key]) })
	return strings.Join(pairs, " ")
}

func parseFields(text string) (fields, error) {
	f, err := volumetags.ParseFields(text)
	if err != nil {
		return nil, err
	}
	return f, nil
}

// given drops the fields that are empty, and returns f.
func (f fields) given() fields {
	maps.DeleteFunc(f, func(_, value string) bool { return value == "" })
	return f
}

func (f fields) putNumber(key string, n int64) {
	if n != 0 {
		f[key] = strconv.FormatInt(n, 10)
	}
}

// number reads a field that is absent or a whole number of at most bits bits.
func (f fields) number(key string, bits int) (int64, error) {
	if f[key] == "" {
		return 0, nil
	}
	n, err := strconv.ParseInt(f[key], 10, bits)
	if err != nil || n < 0 {
		return 0, fmt.Errorf("%s=%q is not a whole number", key, f[key])
	}
	return n, nil
}

// maxValue returns the longest value of a tag. The EBS direct API takes one byte less than EC2.
func (s *Stamp) maxValue() int {
	if s.Import != nil {
		return volumetags.MaxValue - 1
	}
	return volumetags.MaxValue
}

// putLong writes a value that may be too long for one tag: it goes on in key.2,
// key.3 and so on. No part starts or ends with a space, which a console would trim.
func (s *Stamp) putLong(all map[string]string, key, value string) {
	for part := 1; value != ""; part++ {
		end := len(clip(value, s.maxValue()))
		for end > 1 && end < len(value) && (value[end] == ' ' || value[end-1] == ' ' || !utf8.RuneStart(value[end])) {
			end--
		}
		all[partKey(key, part)], value = value[:end], value[end:]
	}
}

func getLong(all map[string]string, key string) string {
	value := all[key]
	for part := 2; all[partKey(key, part)] != ""; part++ {
		value += all[partKey(key, part)]
	}
	return value
}

func partKey(key string, part int) string {
	if part == 1 {
		return key
	}
	return key + "." + strconv.Itoa(part)
}

// clip returns as much of text as fits limit bytes, in whole characters.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 1 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit]
}

func sortedKeys(m map[string]string) []string { return slices.Sorted(maps.Keys(m)) }
