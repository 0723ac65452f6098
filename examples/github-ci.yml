# Guards a plug-in on each pull request. Copy to .github/workflows/; spbench is the submodule
# spbench/. For a GPU plug-in, take a self-hosted runner with nvcc, and remove NVCC= below.
name: Kernel regression
on:
  pull_request:
  push: # Pull requests can read only the default branch's cache, which this fills.
    branches: [main]
permissions:
  contents: read
  pull-requests: write

env:
  PLUGIN_COMMAND: make plugin.so
  PLUGIN: plugin.so
  MATRIX_SET: spbench/matrices/regression.set
  REGRESS_OPTIONS: --metric=time
  SPBENCH_MATRICES: ${{ github.workspace }}/.spbench-matrices

jobs:
  guard:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
          submodules: recursive
          persist-credentials: false
      - name: Build spbench
        run: |
          sudo apt-get update
          sudo apt-get install -y libarchive-dev libjansson-dev zlib1g-dev
          make -C spbench NVCC= build/spbench
      - uses: actions/cache/restore@v4
        id: matrices
        with:
          path: ${{ env.SPBENCH_MATRICES }}
          key: spbench-matrices-${{ hashFiles(env.MATRIX_SET) }}
          restore-keys: spbench-matrices-
      - name: Fetch the matrices
        run: spbench/scripts/fetch.sh "$MATRIX_SET"
      - uses: actions/cache/save@v4
        if: steps.matrices.outputs.cache-hit != 'true'
        with:
          path: ${{ env.SPBENCH_MATRICES }}
          key: ${{ steps.matrices.outputs.cache-primary-key }}
      # The checkout is the pull request's merge, whose first parent is the base.
      - name: Build the base and the head
        if: github.event_name == 'pull_request'
        run: |
          export CPATH=$PWD/spbench/src
          git worktree add --force --detach "$RUNNER_TEMP/base" HEAD^1
          git -C "$RUNNER_TEMP/base" submodule update --init --recursive
          (cd "$RUNNER_TEMP/base" && bash -ec "$PLUGIN_COMMAND")
          bash -ec "$PLUGIN_COMMAND"
      - name: Compare them
        if: github.event_name == 'pull_request'
        run: |
          read -ra options <<<"$REGRESS_OPTIONS"
          spbench/scripts/regress.sh --set="$MATRIX_SET" --results=spbench.jsonl --output=markdown \
            "${options[@]}" --against="$RUNNER_TEMP/base/$PLUGIN" -- --plugin="$PLUGIN" >spbench.md
      # A fork's pull request may not comment, so it has only the job's summary.
      - name: Post the summary
        if: ${{ !cancelled() && github.event_name == 'pull_request' }}
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.html_url }}
          IS_FORK: ${{ github.event.pull_request.head.repo.full_name != github.repository }}
        run: |
          [[ -s spbench.md ]] || echo "### Failed: nothing was compared; see the log" >spbench.md
          cat spbench.md >>"$GITHUB_STEP_SUMMARY"
          [[ $IS_FORK == true ]] || gh pr comment "$PULL_REQUEST" --body-file spbench.md
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && github.event_name == 'pull_request' }}
        with:
          name: spbench-records
          path: spbench.jsonl
