#!/usr/bin/env bash
# Publishes what pack-release.mjs wrote: bash scripts/publish.sh FOLDER [NPM OPTION]...
# In the workflow there is no token: npm trades the job's identity for one, and adds provenance.
set -euo pipefail

folder=$(realpath "$1")
shift

field() { tar -xzOf "$1" package/package.json | node -p "JSON.parse(fs.readFileSync(0)).$2"; }

# The root goes last, so that it never depends on a name that could not be published.
# After a failure, running this again passes over the tarballs that are already there.
for tarball in "$folder"/platforms/*.tgz "$folder"/*.tgz; do
  version=$(field "$tarball" version)
  published=$(npm view "$(field "$tarball" name)@$version" dist.shasum "$@" 2>/dev/null || true)
  [[ $published != "$(sha1sum "$tarball" | cut -d ' ' -f 1)" ]] || continue
  tag=latest
  [[ $version != *-* ]] || tag=next
  npm publish "$tarball" --access public --tag "$tag" "$@"
done
