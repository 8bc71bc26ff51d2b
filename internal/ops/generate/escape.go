package generate

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// containerArgument returns text as a YAML string in which Kubernetes expands no $(VARIABLE).
func containerArgument(text string) string {
	return strconv.QuoteToASCII(strings.ReplaceAll(text, "$", "$$"))
}

var plainWord = regexp.MustCompile(`^[A-Za-z0-9_./=-][A-Za-z0-9_@+=:,./-]*$`)

// unitSetting returns text as one word of a setting in a systemd unit, where %
// would start a specifier.
func unitSetting(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return strconv.Quote(strings.ReplaceAll(text, "%", "%%"))
}

// unitWord is unitSetting for a command line, where $ would start a variable too.
func unitWord(text string) string { return unitSetting(strings.ReplaceAll(text, "$", "$$")) }

// environmentValue returns text as a value in an EnvironmentFile of systemd.
func environmentValue(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`").Replace(text) + `"`
}

// markdown returns text as it can stand in a sentence or a table's cell.
func markdown(text string) string {
	if plainWord.MatchString(text) {
		return "`" + text + "`"
	}
	var escaped strings.Builder
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == ' ' {
			escaped.WriteRune(r)
		} else {
			fmt.Fprintf(&escaped, "&#%d;", r)
		}
	}
	return escaped.String()
}

// hclTemplate returns text in which Terraform finds no interpolation and no directive.
var hclTemplate = strings.NewReplacer("${", "$${", "%{", "%%{").Replace

// hclString returns text as a quoted string of Terraform's. HCL has JSON's escapes but for two.
func hclString(text string) string {
	quoted, _ := json.Marshal(text) // A string always has a JSON form.
	return hclTemplate(strings.NewReplacer(`\\`, `\\`, `\b`, `\u0008`, `\f`, `\u000c`).Replace(string(quoted)))
}

// policyText returns text as an IAM policy matches it literally.
var policyText = strings.NewReplacer("*", "${*}", "?", "${?}", "$", "${$}").Replace
