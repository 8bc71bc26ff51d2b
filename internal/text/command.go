package text

import (
	"regexp"
	"slices"
	"strings"
)

// Flags are the global flags that were typed. A printed command needs them to reach the same cluster.
type Flags struct {
	Name, State, Store  string
	Region, Profile     string
	Kubeconfig, Context string
}

var (
	inBackticks = regexp.MustCompile("`[^`]+`")
	// shellToken is an operator, or a word with its quotes.
	shellToken = regexp.MustCompile(`\d?[;|&<>]+|(?:'[^']*'|"[^"]*"|\\.|[^\s;|&<>'"\\])+`)
	operator   = regexp.MustCompile(`^\d?[;|&<>]`)
)

// Message completes each command that stands in backticks.
func (f Flags) Message(message string) string {
	if f == (Flags{}) {
		return message
	}
	return inBackticks.ReplaceAllStringFunc(message, func(quoted string) string {
		return "`" + f.Command(strings.Trim(quoted, "`")) + "`"
	})
}

// Command gives each lifeboat and kops command in a shell line the flags that it takes and lacks.
func (f Flags) Command(line string) string {
	var out strings.Builder
	tokens := shellToken.FindAllStringIndex(line, -1)
	isOperator := func(token []int) bool { return operator.MatchString(line[token[0]:token[1]]) }
	copied := 0
	for len(tokens) > 0 {
		n := slices.IndexFunc(tokens, isOperator)
		if n < 0 {
			n = len(tokens)
		}
		if n > 0 {
			start, end := tokens[0][0], tokens[n-1][1]
			out.WriteString(line[copied:start] + f.complete(line[start:end]))
			copied = end
		}
		tokens = tokens[min(n+1, len(tokens)):]
	}
	return out.String() + line[copied:]
}

// complete is Command for one simple command.
func (f Flags) complete(command string) string {
	words := shellToken.FindAllString(command, -1)
	has := func(flag string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return word == flag || strings.HasPrefix(word, flag+"=") })
	}
	if len(words) < 2 || has("--help") {
		return command
	}
	prefix := ""
	switch words[0] {
	case "lifeboat":
		if has("--all-clusters") {
			f.Name = ""
		}
	case "kops":
		if f.Profile != "" {
			prefix = "AWS_PROFILE=" + Quote(f.Profile) + " "
		}
		if has("clusters") || has(f.Name) { // kops refuses a name that is given twice.
			f.Name = ""
		}
		f = Flags{Name: f.Name, State: f.State}
	default:
		return command
	}
	missing := ""
	for _, flag := range [][2]string{
		{"--name", f.Name}, {"--state", f.State}, {"--store", f.Store}, {"--region", f.Region},
		{"--profile", f.Profile}, {"--kubeconfig", f.Kubeconfig}, {"--context", f.Context},
	} {
		if flag[1] != "" && !has(flag[0]) {
			missing += " " + Line(flag[0], flag[1])
		}
	}
	// They go before the other flags: the last of those may lack its value, or be "--".
	at := len(command)
	for _, token := range slices.Backward(shellToken.FindAllStringIndex(command, -1)) {
		if command[token[0]] == '-' {
			at = token[0] - 1
		}
	}
	return prefix + command[:at] + missing + command[at:]
}
