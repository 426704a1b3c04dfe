# A campaign in four shards, merged into one report. docs/nightly.md tells how to make it your own.
name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

env:
  # A pull request must not fail on a bug that only its luck turned up, so it gets the same cases
  # every time. A night gets fresh ones.
  SEED: ${{ github.event_name == 'pull_request' && 1 || github.run_id }}
  LIMIT: ${{ github.event_name == 'pull_request' && '--cases=2000' || '--time=1h' }}
  ENGINE: core
  KNOWN: nightly/known/findings.csv

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: cargo build --locked --release
      - uses: actions/upload-artifact@v4
        with:
          name: tierdiff
          path: target/release/tierdiff
          retention-days: 1

  fuzz:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        shard: [0, 1, 2, 3]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: tierdiff
      - name: Run this shard
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        run: |
          chmod +x tierdiff
          arguments=(--engine "$ENGINE" --seed "$SEED" --shard "$SHARD" "$LIMIT" --out shard)
          if [[ -f $KNOWN ]]; then arguments+=(--known "$KNOWN"); fi
          # Status 1 means findings, which the report judges.
          ./tierdiff fuzz "${arguments[@]}" || (($? == 1))
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: shard
          retention-days: 1

  report:
    needs: [build, fuzz]
    if: ${{ !cancelled() && needs.build.result == 'success' }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v4
      - name: Merge the shards
        run: |
          chmod +x tierdiff/tierdiff
          status=0
          tierdiff/tierdiff report shard-* --out report || status=$?
          cat report/summary.md >>"$GITHUB_STEP_SUMMARY"
          exit "$status"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: report
          path: report
