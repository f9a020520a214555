---
name: CI

"on":
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    name: ${{ matrix.target }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        # The runner's image has Docker, kind and kubectl.
        target:
          - lint
          - test
          - test-slow
          - test-oldest
          - test-newest
          - test-plain
          - chaos
          - dist
          - molecule SCENARIO=sandbox
          - molecule SCENARIO=kind
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          fetch-depth: 0 # A test runs the last release.
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      - name: Install PostgreSQL, promtool, PgBouncer and BusyBox
        if: matrix.target != 'lint' && matrix.target != 'dist'
        run: |
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends postgresql prometheus pgbouncer busybox
      - run: make ${{ matrix.target }}
