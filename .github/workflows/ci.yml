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
    # The system that the project is tested on. It has no CUDA compiler, so the job `cuda` builds the GPU's kernels.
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
          apt-get install -qq -y --no-install-recommends bzip2 ca-certificates git python3 zstd
          git config --global --add safe.directory '*'
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: /cache
          key: checks-${{ github.sha }}
          restore-keys: checks-
      - name: Check the change
        run: .ci/run
      - uses: mamba-org/setup-micromamba@v2
        if: github.ref_type == 'tag' || github.event_name == 'workflow_dispatch'
        with:
          init-shell: none
      - name: Check the release
        if: github.ref_type == 'tag' || github.event_name == 'workflow_dispatch'
        run: .ci/full

  # GitHub's runners have no GPU, so this job shows only that the CUDA code compiles and links, and falls back to the CPU.
  cuda:
    runs-on: ubuntu-latest
    container:
      image: debian:12
    timeout-minutes: 90
    steps:
      - name: Install NVIDIA's toolkit
        run: |
          apt-get update -qq
          apt-get install -qq -y --no-install-recommends ca-certificates curl git
          curl -fsSLO https://developer.download.nvidia.com/compute/cuda/repos/debian12/x86_64/cuda-keyring_1.1-1_all.deb
          dpkg -i cuda-keyring_1.1-1_all.deb
          apt-get update -qq
          apt-get install -qq -y --no-install-recommends cuda-nvcc-13-0 cuda-cudart-dev-13-0 cuda-cccl-13-0 cuda-nvtx-13-0
          echo /usr/local/cuda-13.0/bin >>"$GITHUB_PATH"
      - uses: actions/checkout@v4
      - name: Build the library and the command, and run a circuit
        shell: bash
        run: |
          source utils/setup.sh
          # shellcheck disable=SC2119
          install_build_packages
          configure -DQUEST_ENABLE_CUDA=ON -DQUEST_WARNINGS_AS_ERRORS=ON
          ./run

  # pyproject.toml says how the wheels are built and checked.
  wheels:
    if: github.ref_type == 'tag' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    timeout-minutes: 300
    steps:
      - uses: actions/checkout@v4
      - name: Build the manylinux wheels
        run: pipx run 'cibuildwheel>=3,<4' --output-dir wheels
      - uses: actions/upload-artifact@v4
        with:
          name: wheels
          path: wheels/*.whl
          if-no-files-found: error
