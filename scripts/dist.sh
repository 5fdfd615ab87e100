#!/bin/sh
# Packs bin/sqimport with its manual, shell completions and the licences of all that is linked into it.
set -eu
name=sqimport-$1-$(go env GOOS)-$(go env GOARCH)
root=dist/$name
rm -rf "$root"
mkdir -p "$root/bin" "$root/completions" "$root/licenses/go"
cp bin/sqimport "$root/bin/"
cp -R README.md CHANGELOG.md docs "$root/"
bin/sqimport completion bash >"$root/completions/sqimport.bash"
bin/sqimport completion zsh >"$root/completions/_sqimport"
bin/sqimport completion fish >"$root/completions/sqimport.fish"

cp "$(go env GOROOT)/LICENSE" "$root/licenses/go/"
go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/sqimport | sort -u | while read -r module dir; do
	mkdir -p "$root/licenses/$module"
	find "$dir" -maxdepth 1 -type f \( -iname '*licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) -exec install -m 644 {} "$root/licenses/$module/" \;
	if [ -z "$(find "$root/licenses/$module" -maxdepth 1 -type f)" ]; then
		echo "dist: $module has no licence file" >&2
		exit 1
	fi
done

tar -C dist -czf "$root.tar.gz" "$name"
rm -rf "$root"
echo "$root.tar.gz"
