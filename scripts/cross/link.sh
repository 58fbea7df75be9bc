#!/usr/bin/env bash
# Links the addon for another platform, on Linux: bash scripts/cross/link.sh TARGET [CARGO OPTION]...
# Prints the binary's path. Rust needs TARGET's standard library, or the option -Zbuild-std.
#
# macOS and Linux targets need cargo-zigbuild. Windows x64 needs MinGW's import libraries
# (Debian's mingw-w64-x86-64-dev), in MINGW_LIB if they are not in their usual place.
set -euo pipefail
cd "$(dirname "$0")/../.."

target=$1
shift
out=$(realpath -m "${CARGO_TARGET_DIR:-target}/$target")
options=(--release --package wakepool-node --target "$target" "$@")

# Stands in for the libraries of Microsoft's that the linker asks for.
make_windows_libraries() {
  local mingw=${MINGW_LIB:-/usr/x86_64-w64-mingw32/lib} name
  mkdir -p "$1"
  for name in kernel32 ntdll userenv ws2_32 dbghelp; do cp "$mingw/lib$name.a" "$1/$name.lib"; done
  cp "$mingw/libucrtbase.a" "$1/libcmt.lib"
  printf 'LIBRARY ntdll.dll\nEXPORTS\n__chkstk\n' >"$1/chkstk.def"
  "$(rustc --print target-libdir)/../bin/rust-lld" -flavor link /lib /machine:x64 \
    "/def:$1/chkstk.def" "/out:$1/chkstk.lib"
  rustc --edition 2024 --target "$target" --crate-type lib --emit obj -O \
    -o "$1/start.obj" scripts/cross/windows-start.rs
}

case $target in
x86_64-pc-windows-msvc)
  make_windows_libraries "$out/libraries"
  RUSTFLAGS="${RUSTFLAGS:-} -C target-feature=+crt-static" cargo rustc "${options[@]}" -- \
    -C linker=rust-lld -L "$out/libraries" -C link-arg=chkstk.lib -C "link-arg=$out/libraries/start.obj"
  echo "$out/release/wakepool_node.dll"
  ;;
*-apple-darwin)
  cargo zigbuild "${options[@]}"
  echo "$out/release/libwakepool_node.dylib"
  ;;
*-linux-*)
  # musl links statically by default, which a shared library cannot.
  RUSTFLAGS="${RUSTFLAGS:-} -C target-feature=-crt-static" cargo zigbuild "${options[@]}"
  echo "$out/release/libwakepool_node.so"
  ;;
*)
  echo "This script cannot link $target" >&2
  exit 1
  ;;
esac
