name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    # The checks expect the compilers and linters of Debian 12.
    container: debian:12
    timeout-minutes: 90
    steps:
      - name: Install the system's tools
        run: |
          apt-get update
          apt-get install -y --no-install-recommends bzip2 ca-certificates g++ gcc git make python3 python3-venv xz-utils
          git config --global --add safe.directory '*'
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - name: Install nvcc
        run: |
          test/pip-install.sh /opt/nvcc 'cuda-toolkit[nvcc,nvvm,crt,cudart,cccl]==13.0.*'
          cuda=$(echo /opt/nvcc/lib/python*/site-packages/nvidia/cu13)
          echo "$cuda/bin" >>"$GITHUB_PATH"
          echo "LIBRARY_PATH=$cuda/lib" >>"$GITHUB_ENV"
      - run: .ci/run

  packages:
    if: github.ref_type == 'tag'
    needs: checks
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Check that the tag names the version
        run: test "$GITHUB_REF_NAME" = "v$(make -s print-version)"
      - name: Build the wheel and the tarball, and run them
        run: .ci/run portable
      - uses: actions/upload-artifact@v4
        with:
          name: gcompact-${{ github.ref_name }}
          path: |
            build/gcompact-*.whl
            build/gcompact-*-linux-x86_64.tar.gz
          if-no-files-found: error
