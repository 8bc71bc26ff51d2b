package volumetags

import (
	"fmt"
	"net/url"
	"strings"
)

// Escaper writes a key or value so that ParseFields reads it back.
var Escaper = strings.NewReplacer("%", "%25", " ", "%20", "=", "%3D")

// ParseFields reads several facts from one tag of a volume or a snapshot:
// "key=value key=value". With an error it returns the fields before the bad one.
func ParseFields(text string) (map[string]string, error) {
	fields := map[string]string{}
	for pair := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ' ' }) {
		key, value, found := strings.Cut(pair, "=")
		key, keyErr := url.PathUnescape(key)
		value, valueErr := url.PathUnescape(value)
		if !found || key == "" || keyErr != nil || valueErr != nil {
			return fields, fmt.Errorf("%q is not KEY=VALUE", pair)
		}
		fields[key] = value
	}
	return fields, nil
}
