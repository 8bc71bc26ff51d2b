#!/bin/sh
# Undoes a deletion and a bad sync in a practice cluster. Then saves its data, destroys it, and gets it back.
# Usage: demo.sh DIRECTORY-OF-THE-BINARIES
set -eu

bin=$(cd "$1" && pwd)

# Start again with an empty environment, so that no AWS profile, kubeconfig or
# proxy of the user's can lead anywhere but to the sandbox.
if [ "${2-}" != hermetic ]; then
	exec env -i PATH="$bin:$PATH" TMPDIR="${TMPDIR:-/tmp}" TERM="${TERM:-dumb}" \
		${NO_COLOR:+NO_COLOR=1} sh "$0" "$bin" hermetic
fi

work=$(mktemp -d "$TMPDIR/lifeboat-demo.XXXXXX")
sandbox=
clean_up() {
	trap '' HUP INT TERM PIPE
	if [ -n "$sandbox" ]; then
		kill "$sandbox" 2>/dev/null || true
		wait "$sandbox" || true
	fi
	rm -rf "$work"
}
trap clean_up EXIT
trap 'exit 130' HUP INT TERM PIPE
export HOME="$work" TMPDIR="$work"

say() { printf '\n== %s\n' "$*"; }
fail() {
	printf '\nThe demo FAILED: %s\n' "$*" >&2
	exit 1
}

# show LINES COMMAND... runs a command, and prints the lines of its result that a sed script picks. The whole result is left in out.
show() {
	lines=$1
	shift
	printf '$ %s\n' "$*"
	"$@" >"$work/out" 2>"$work/progress" || fail "$(cat "$work/out" "$work/progress")"
	sed -n "$lines" "$work/out"
}
run() { show p "$@"; }

echo "A practice cluster: emulated AWS, three masters, real etcd. This takes a minute."
echo "Progress and some details are left out."
lifeboat-sandbox --dir "$work/sandbox" up --stand-in >"$work/log" 2>&1 &
sandbox=$!
until [ -e "$work/sandbox/env" ]; do
	kill -0 "$sandbox" 2>/dev/null || fail "the sandbox did not start: $(cat "$work/log")"
	sleep 1
done
# shellcheck source=/dev/null
. "$work/sandbox/env"

say "A namespace is deleted, and no backup was ever taken"
run lifeboat-sandbox disaster namespace-deleted
if lifeboat-sandbox ls shop >/dev/null 2>&1; then
	fail "the namespace is still there"
fi
run lifeboat undelete -n shop --yes
run lifeboat-sandbox ls shop
grep -q 'secret/payments made-at-' "$work/out" || fail "the Secret is not back"

say "A sync overwrites 40 objects, and other people write afterwards"
run lifeboat-sandbox disaster bad-sync
show '/^Bursts of overwrites/,$p' lifeboat history -n billing
revert=$(grep -o 'lifeboat revert .* argocd-controller' "$work/out") || fail "history offers no revert"
# shellcheck disable=SC2086 # It is a command and its arguments.
show '$p' $revert --yes
show '/app-1 /p;/release/p' lifeboat-sandbox ls billing
case $(cat "$work/out") in
*staging*) fail "a bad value is left" ;;
*"production owner=payments"*"release v2"*) echo "The old values are back, and the later label and ConfigMap are kept." ;;
*) fail "the later work is lost" ;;
esac

say "A set of snapshots is taken, and then every etcd volume is lost"
value="written-at-$(date -u +%H:%M:%S)"
run lifeboat-sandbox put greeting "$value"
show '1p' lifeboat snapshot
run lifeboat-sandbox disaster blank-volumes
if lifeboat-sandbox get greeting >/dev/null 2>&1; then
	fail "the disaster left the data in place"
fi
printf '$ lifeboat doctor\n'
if lifeboat doctor >"$work/out" 2>&1; then
	fail "doctor finds nothing wrong"
fi
sed -n '/^Verdict/,/^$/p;/^Restore:/,$p' "$work/out"
grep -q '^Verdict: restore' "$work/out" || fail "doctor does not advise a restore"
run lifeboat restore latest --yes
run lifeboat-sandbox get greeting
[ "$(cat "$work/out")" = "$value" ] || fail "expected $value"

say "The data is back."
