name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  # Tests that need the real data sets skip themselves here; `reproduce` downloads what it needs.
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.12"]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: constraints.txt
      # The report's tests need Chrome, since this runner's Chromium has no usable sandbox.
      - run: google-chrome --version
      - run: make install
      - run: make lint
      - run: make test
      - run: make test-slow

  reproduce:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    env:
      TARGET: ${{ (github.event_name == 'schedule' || github.event_name == 'workflow_dispatch') && 'reproduce' || 'reproduce-quick' }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      # The downloads only: every fit is made anew.
      - uses: actions/cache@v4
        with:
          path: ~/.cache/stressbench/data
          key: data-${{ env.TARGET }}-${{ hashFiles('stressbench/data/addresses/*') }}
          restore-keys: data-
      - run: make "$TARGET" OUT="$RUNNER_TEMP/results"
      # Only the table is shown. Run folders hold rows of data sets that may not be passed on.
      - if: ${{ !cancelled() }}
        run: cat "$RUNNER_TEMP/results/reproduction.md" >> "$GITHUB_STEP_SUMMARY"
