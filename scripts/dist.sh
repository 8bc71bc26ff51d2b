#!/bin/sh
# Builds the release archives and their checksums into dist/.
# Usage: dist.sh VERSION OS/ARCH...
set -eu

version=$1
shift
go=${GO:-go}
stamp="-X main.version=$version"
export CGO_ENABLED=0

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 130' HUP INT TERM
umask 022
mkdir -p "$work/common/completions" "$work/common/man" "$work/dist"

# What all archives share comes from a build for this machine.
GOOS='' GOARCH='' "$go" build -ldflags "$stamp" -o "$work/lifeboat" ./cmd/lifeboat
"$work/lifeboat" completion bash >"$work/common/completions/lifeboat.bash"
"$work/lifeboat" completion zsh >"$work/common/completions/_lifeboat"
"$work/lifeboat" completion fish >"$work/common/completions/lifeboat.fish"
"$work/lifeboat" generate man --dir "$work/common/man" >/dev/null
for file in README.md LICENSE docs; do
	if [ -e "$file" ]; then cp -R "$file" "$work/common/"; fi
done

# The archives name no owner, and hold none of macOS's extended attributes.
case $(tar --version) in
*GNU*) pack() { tar --owner=0 --group=0 --numeric-owner "$@"; } ;;
*) pack() { COPYFILE_DISABLE=1 tar --uid 0 --gid 0 --numeric-owner --no-xattrs "$@"; } ;;
esac

for platform; do
	os=${platform%/*} arch=${platform#*/}
	name=lifeboat_$(printf %s "$version" | tr / -)_${os}_$arch
	echo "dist/$name.tar.gz"
	cp -R "$work/common" "$work/$name"
	GOOS=$os GOARCH=$arch "$go" build -trimpath -ldflags "-s -w $stamp" -o "$work/$name/lifeboat" ./cmd/lifeboat
	pack -czf "$work/dist/$name.tar.gz" -C "$work" "$name"
done

(
	cd "$work/dist"
	if command -v sha256sum >/dev/null; then sha256sum -- *.tar.gz; else shasum -a 256 -- *.tar.gz; fi >checksums.txt
)
rm -rf dist
mv "$work/dist" dist
