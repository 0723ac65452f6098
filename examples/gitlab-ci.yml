# Guards a plug-in on each merge request. Copy to .gitlab-ci.yml; spbench is the submodule spbench/.
# To have the summary posted, set the masked variable SPBENCH_TOKEN to a token with the scope "api".
# For a GPU plug-in, take a runner with a GPU and an image with nvcc, and remove NVCC= below.
kernel-regression:
  image: debian:12
  timeout: 30 minutes
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    PLUGIN_COMMAND: make plugin.so
    PLUGIN: plugin.so
    MATRIX_SET: spbench/matrices/regression.set
    REGRESS_OPTIONS: --metric=time
    SPBENCH_MATRICES: $CI_PROJECT_DIR/.spbench-matrices
    GIT_DEPTH: "0"
    GIT_SUBMODULE_STRATEGY: recursive
  cache:
    key: spbench-matrices
    paths: [.spbench-matrices]
    when: always
  script:
    - apt-get update
    - apt-get install -y g++ make git curl libarchive-dev libjansson-dev zlib1g-dev
    - make -C spbench NVCC= build/spbench
    - export CPATH=$PWD/spbench/src
    - base=$(mktemp -d)
    # A pipeline for merged results has the target's tip to compare with, and others the fork point.
    - git worktree add --detach "$base" "${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}"
    - git -C "$base" submodule update --init --recursive
    - (cd "$base" && bash -ec "$PLUGIN_COMMAND")
    - bash -ec "$PLUGIN_COMMAND"
    - read -ra options <<<"$REGRESS_OPTIONS"
    - spbench/scripts/regress.sh --set="$MATRIX_SET" --results=spbench.jsonl --output=markdown
      "${options[@]}" --against="$base/$PLUGIN" -- --plugin="$PLUGIN" >spbench.md
  after_script:
    - |
      [ -s spbench.md ] || echo "### Failed: nothing was compared; see the log" >spbench.md
      cat spbench.md
      [ -z "$SPBENCH_TOKEN" ] ||
        curl --fail --silent --show-error --output /dev/null --header "PRIVATE-TOKEN: $SPBENCH_TOKEN" \
          --data-urlencode body@spbench.md \
          "$CI_API_V4_URL/projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes"
  artifacts:
    when: always
    expose_as: Kernel regression
    paths: [spbench.md, spbench.jsonl]
