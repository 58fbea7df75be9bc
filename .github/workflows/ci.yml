name: CI

on:
  push:
    branches: [main]
    tags: ['v*']
  pull_request:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: '1.100'

defaults:
  run:
    shell: bash

jobs:
  lint:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with: { node-version: 26 }
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile default
      - run: npm ci
      - run: npm run build
      - run: npm run lint
      - run: cargo test --workspace && npm run test:loom
      # The bundle, the declarations and the loader are the same for every target.
      - uses: actions/upload-artifact@v7
        with:
          name: javascript
          path: |
            dist
            native/binding.*
            plugin
          if-no-files-found: error

  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x64-gnu, target: x86_64-unknown-linux-gnu, host: ubuntu-24.04 }
          - { platform: linux-arm64-gnu, target: aarch64-unknown-linux-gnu, host: ubuntu-24.04 }
          - { platform: linux-x64-musl, target: x86_64-unknown-linux-musl, host: ubuntu-24.04 }
          - { platform: linux-arm64-musl, target: aarch64-unknown-linux-musl, host: ubuntu-24.04 }
          - { platform: darwin-x64, target: x86_64-apple-darwin, host: macos-15 }
          - { platform: darwin-arm64, target: aarch64-apple-darwin, host: macos-15 }
          - { platform: win32-x64-msvc, target: x86_64-pc-windows-msvc, host: windows-2025 }
          - { platform: win32-arm64-msvc, target: aarch64-pc-windows-msvc, host: windows-2025 }
    name: build ${{ matrix.platform }}
    runs-on: ${{ matrix.host }}
    env:
      # Node needs no Visual C++ runtime to be installed, so neither may the addon.
      RUSTFLAGS: ${{ startsWith(matrix.platform, 'win32') && '-C target-feature=+crt-static' || '' }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with: { node-version: 26 }
      - name: Install zig, which links against musl, or glibc 2.28
        if: runner.os == 'Linux'
        run: |
          python3 -m venv "$RUNNER_TEMP/zig"
          "$RUNNER_TEMP/zig/bin/pip" install cargo-zigbuild==0.25.1 ziglang==0.17.1
          echo "$RUNNER_TEMP/zig/bin" >>"$GITHUB_PATH"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target ${{ matrix.target }}
      - run: npm ci
      - run: npm run build:native -- --target ${{ matrix.target }}${{ endsWith(matrix.platform, 'gnu') && '.2.28' || '' }} ${{ runner.os == 'Linux' && '--cross-compile' || '' }} -- --locked
      - if: endsWith(matrix.platform, 'gnu')
        run: node scripts/check-glibc.mjs native/wakepool.${{ matrix.platform }}.node
      - uses: actions/upload-artifact@v7
        with:
          name: binary-${{ matrix.platform }}
          path: native/wakepool.${{ matrix.platform }}.node
          if-no-files-found: error

  test:
    needs: [lint, build]
    strategy:
      fail-fast: false
      matrix:
        on:
          - { platform: linux-x64-gnu, host: ubuntu-24.04 }
          - { platform: linux-arm64-gnu, host: ubuntu-24.04-arm }
          - { platform: linux-x64-musl, host: ubuntu-24.04 }
          - { platform: linux-arm64-musl, host: ubuntu-24.04-arm }
          - { platform: darwin-x64, host: macos-15-intel }
          - { platform: darwin-arm64, host: macos-15 }
          - { platform: win32-x64-msvc, host: windows-2025 }
          - { platform: win32-arm64-msvc, host: windows-11-arm }
    name: test ${{ matrix.on.platform }}
    runs-on: ${{ matrix.on.host }}
    timeout-minutes: 30
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with: { name: javascript }
      - uses: actions/download-artifact@v8
        with:
          name: binary-${{ matrix.on.platform }}
          path: native
      - if: ${{ !endsWith(matrix.on.platform, 'musl') }}
        uses: actions/setup-node@v7
        with: { node-version: 26 }
      - if: ${{ !endsWith(matrix.on.platform, 'musl') }}
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
          npm ci --ignore-scripts && npx vitest run
      - if: endsWith(matrix.on.platform, 'musl')
        run: >-
          docker run --rm --init --env CI --volume "$PWD:/wakepool" --workdir /wakepool
          node:26-alpine
          sh -c 'npm ci --ignore-scripts && npx vitest run'

  integration:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
        with: { fetch-depth: 0 }
      - uses: actions/setup-node@v7
        with: { node-version: 26 }
      - run: sudo apt-get update && sudo apt-get install --yes redis-server
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: npm ci
      - run: npm run test:integration

  publish:
    if: github.ref_type == 'tag'
    needs: [test, integration]
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v7
        with: { persist-credentials: false }
      - uses: actions/setup-node@v7
        with: { node-version: 26, package-manager-cache: false }
      - uses: actions/download-artifact@v8
        with: { name: javascript }
      - uses: actions/download-artifact@v8
        with: { pattern: binary-*, merge-multiple: true, path: binaries }
      - run: npm ci --ignore-scripts
      - name: Check that the tag names this version
        run: test "$GITHUB_REF_NAME" = "v$(node -p 'require("./package.json").version')"
      - name: Name the repository, which provenance needs
        run: npm pkg set repository.type=git "repository.url=git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
      - name: Check that all eight binaries are there, and pack
        run: node scripts/pack-release.mjs binaries release
      # A maintainer publishes the first release from these: npm trusts only packages that exist.
      - uses: actions/upload-artifact@v7
        with: { name: release, path: release, if-no-files-found: error }
      - name: Publish, as the packages' trusted publisher
        run: bash scripts/publish.sh release
