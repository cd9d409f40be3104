name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "0 3 * * 1"

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run

  long:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - run: make test-long stress

  cockroachdb:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        version: [v25.4.11, v26.2.2]
    env:
      COCKROACH_VERSION: ${{ matrix.version }}
      MEMORYFORGE_TEST_URL: postgresql://root@localhost:26257/memoryforge?sslmode=disable
    steps:
      - uses: actions/checkout@v4
      - run: docker compose up --wait
      - run: make test
