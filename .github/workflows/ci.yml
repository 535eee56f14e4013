name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  checks:
    runs-on: ubuntu-latest
    # The system that the project is tested on. It has no CUDA compiler, so the GPU's kernels are not built.
    container:
      image: debian:12
      options: --init --shm-size=1g
    timeout-minutes: 180
    env:
      XDG_CACHE_HOME: /cache
      CCACHE_DIR: /cache/ccache
    steps:
      - name: Install what the checkout and the scripts need
        run: |
          apt-get update -qq
          apt-get install -qq -y --no-install-recommends ca-certificates git python3 zstd
          git config --global --add safe.directory '*'
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: /cache
          key: checks-${{ github.sha }}
          restore-keys: checks-
      - name: Check the change
        run: .ci/run
      - name: Check the release
        if: github.ref_type == 'tag' || github.event_name == 'workflow_dispatch'
        run: .ci/full
