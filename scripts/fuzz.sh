#!/bin/sh
# Runs every fuzz test in turn, since go test takes only one at a time.
# Usage: fuzz.sh TIME-FOR-EACH PACKAGE...
set -eu

time=$1
shift
listing=$("${GO:-go}" test -list '^Fuzz' "$@") || {
	printf '%s\n' "$listing" >&2
	exit 1
}

# The listing has a package's tests, and then "ok PACKAGE".
printf '%s\n' "$listing" |
	awk '/^Fuzz/ {tests[++n] = $1} $1 == "ok" {for (i = 1; i <= n; i++) print $2, tests[i]; n = 0}' |
	while read -r package test; do
		echo "== $package $test"
		"${GO:-go}" test -run '^$' -fuzz "^$test\$" -fuzztime "$time" "$package" </dev/null
	done
