# Copy to .github/workflows/. The runner needs nvcc, make and curl, and its GPU to itself.
# The first run records the baseline. To accept a change of speed, remove that file on the runner.
name: GPU regression
on:
  push:
    branches: [main]
  workflow_dispatch:
concurrency: gpu

jobs:
  regress:
    runs-on: [self-hosted, gpu]
    steps:
      - uses: actions/checkout@v4
      - run: make -j"$(nproc)" test-gpu
      - name: Check results and speed
        run: |
          baseline=$HOME/spbench-baseline.jsonl
          make regress RESULTS=regress.jsonl OPTIONS=--backend=cusparse,cuda \
            BASELINE="$([ ! -f "$baseline" ] || echo "$baseline")"
          [ -f "$baseline" ] || cp regress.jsonl "$baseline"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: records
          path: regress.jsonl
