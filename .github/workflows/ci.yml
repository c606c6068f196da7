name: CI
on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
permissions:
  contents: read
defaults:
  run:
    shell: bash

jobs:
  wine:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    container:
      image: debian:12
      # The tests attach to processes, and run Wine at fixed addresses.
      options: --init --cap-add SYS_PTRACE --security-opt seccomp=unconfined
    steps:
      - run: apt-get update && apt-get install -y ca-certificates git
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$PWD"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: ci/test
      - run: ci/package packages
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: packages

  msys2:
    runs-on: windows-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        system: [ucrt64, clang64]
    defaults:
      run:
        shell: msys2 {0}
    steps:
      - uses: actions/checkout@v4
      - uses: msys2/setup-msys2@v2
        with:
          msystem: ${{ matrix.system }}
          install: base-devel git
          pacboy: cc:p cmake:p ninja:p pkgconf:p jq:p cmocka:p jansson:p libutf8proc:p libuv:p stb:p xxhash:p
      - run: ci/native -G Ninja -DQUIETUS_HELPER_DIR=bin
      - run: ci/msys2
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: failures-${{ matrix.system }}
          path: build-native/exits*

  msvc:
    needs: wine
    runs-on: windows-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        toolset: [host=x64, ClangCL]
        runtime: [MultiThreaded, MultiThreadedDebug, MultiThreadedDLL]
    env:
      CONFIG: ${{ matrix.runtime == 'MultiThreadedDebug' && 'Debug' || 'Release' }}
      QUIETUS: packages/quietus/bin/quietus.exe
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: packages
          path: packages
      - run: ci/unpack-zip packages
      - run: ci/native -A x64 -T ${{ matrix.toolset }} -DCMAKE_MSVC_RUNTIME_LIBRARY=${{ matrix.runtime }}
      - uses: ./
        with:
          quietus: ${{ env.QUIETUS }}
          command: build-native/bin/exits.exe task-fails default
          options: -n 500 --amplify --expect-code 3
          artifact: amplified-${{ strategy.job-index }}
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: failures-msvc-${{ strategy.job-index }}
          path: build-native/exits*

  soak:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    needs: wine
    runs-on: windows-latest
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    env:
      CYCLES: 250
      QUIETUS: packages/quietus/bin/quietus.exe
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: packages
          path: packages
      - run: ci/unpack-zip packages
      - run: ci/native -A x64
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: soak-${{ matrix.shard }}
          path: build-native/exits*

  soak-report:
    if: ${{ !cancelled() && needs.soak.result != 'skipped' }}
    needs: soak
    runs-on: windows-latest
    env:
      QUIETUS: packages/quietus/bin/quietus.exe
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
      - run: ci/unpack-zip packages
      - run: ci/summarise soak-*/exits.json
