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
run() {
	printf '$ %s\n' "$*"
	"$@"
}
fail() {
	printf '\nThe demo FAILED: %s\n' "$*" >&2
	exit 1
}

say "Start a practice cluster: emulated AWS, three masters, real etcd"
lifeboat-sandbox --dir "$work/sandbox" up --stand-in >"$work/log" 2>&1 &
sandbox=$!
until [ -e "$work/sandbox/env" ]; do
	kill -0 "$sandbox" 2>/dev/null || fail "the sandbox did not start: $(cat "$work/log")"
	sleep 1
done
# shellcheck source=/dev/null
. "$work/sandbox/env"

say "Accident: a namespace is deleted, and no set has ever been taken"
run lifeboat-sandbox disaster namespace-deleted
if run lifeboat-sandbox ls shop; then
	fail "the namespace is still there"
fi

say "Undelete it, with no downtime"
run lifeboat undelete -n shop --yes
printf '$ lifeboat-sandbox ls shop\n'
found=$(lifeboat-sandbox ls shop) || fail "the namespace is not back"
printf '%s\n' "$found"
case $found in
*"secret/payments made-at-"*) say "The namespace is back, with the Secret that was made just before it went." ;;
*) fail "the Secret is not back" ;;
esac

say "Accident: a sync overwrites 40 objects, and other people write afterwards"
run lifeboat-sandbox disaster bad-sync
printf '$ lifeboat history -n billing\n'
found=$(lifeboat history -n billing)
printf '%s\n' "$found"
revert=$(printf '%s\n' "$found" | grep -o 'lifeboat revert .* argocd-controller') || fail "history offers no revert"

say "Run the revert that history offers"
printf '$ %s --yes\n' "$revert"
$revert --yes >"$work/revert" || fail "$(cat "$work/revert")"
tail -n 1 "$work/revert"
printf "$ lifeboat-sandbox ls billing | grep -e 'app-1 ' -e release\n"
found=$(lifeboat-sandbox ls billing)
printf '%s\n' "$found" | grep -e 'app-1 ' -e release
case $found in
*staging*) fail "a bad value is left" ;;
*"production owner=payments"*"release v2"*) say "The old values are back, and the later label and ConfigMap are kept." ;;
*) fail "the later work is lost" ;;
esac

say "Write some data, and take a set of snapshots"
value="written-at-$(date -u +%H:%M:%S)"
run lifeboat-sandbox load 100
run lifeboat-sandbox put greeting "$value"
run lifeboat snapshot

say "Disaster: every etcd volume is deleted, and kops makes blank ones"
run lifeboat-sandbox disaster blank-volumes
if run lifeboat-sandbox get greeting; then
	fail "the disaster left the data in place"
fi

say "Restore"
run lifeboat restore latest --yes

say "Verify"
run lifeboat verify

say "Read the data back"
printf '$ lifeboat-sandbox get greeting\n'
found=$(lifeboat-sandbox get greeting) || fail "the data is not back"
printf '%s\n' "$found"
[ "$found" = "$value" ] || fail "expected $value"

say "The data is back."
