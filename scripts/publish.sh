#!/usr/bin/env bash
# Publishes what pack-release.mjs wrote: bash scripts/publish.sh FOLDER
# Only for the workflow, since provenance needs its identity. NPM_TOKEN holds the credential.
set -euo pipefail

folder=$(realpath "$1")
version=$(node -p 'require("./package.json").version')
tag=latest
[[ $version != *-* ]] || tag=next

registry=$(npm config get registry)
npm config set "${registry#*:}:_authToken=\${NPM_TOKEN}"

# The root goes last, so that it never depends on a name that could not be published.
# After a failure, running this again passes over the tarballs that are already there.
for tarball in "$folder"/platforms/*.tgz "$folder"/*.tgz; do
  name=$(basename "$tarball" "-$version.tgz")
  published=$(npm view "$name@$version" dist.shasum 2>/dev/null || true)
  [[ $published != "$(sha1sum "$tarball" | cut -d ' ' -f 1)" ]] || continue
  npm publish "$tarball" --provenance --access public --tag "$tag"
done
