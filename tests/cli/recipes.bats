#!/usr/bin/env bats
# The recipes' own steps guard a scratch repository. Local stand-ins replace the collection, the
# package manager, the services' comments and the build of spbench.

load common

root=$BATS_TEST_DIRNAME/../..

serve_collection() {
    mkdir -p site/MM/G
    for size in 3 4; do
        mkdir m$size
        "$SPBENCH" convert gen:dense,n=$size m$size/m$size.mtx
        tar -czf site/MM/G/m$size.tar.gz m$size
    done
    python3 "$BATS_TEST_DIRNAME/collection_server.py" &>requests 3>&- &
    server=$!
    eventually test -s port
    export SPBENCH_MATRICES=$PWD/cache no_proxy=127.0.0.1
    SPBENCH_COLLECTION_URL=http://127.0.0.1:$(<port)
    export SPBENCH_COLLECTION_URL
}

teardown() {
    [[ -z ${server:-} ]] || kill "$server"
}

# Makes the repository that the job page's submodule comes from.
publish_spbench() {
    mkdir -p published/{src,matrices,examples} bin
    cp -r "$root/scripts" published
    cp "$root/src/spbench.h" published/src
    cp "$root"/examples/*.yml published/examples
    printf '%s\n' ss:G/m{3,4} >published/matrices/regression.set
    # shellcheck disable=SC2016 # make expands it.
    printf 'build/spbench:\n\tmkdir build && ln -s "$(SPBENCH)" $@\n' >published/Makefile
    echo build >published/.gitignore
    git -C published init -q && git -C published add . && git -C published commit -qm spbench
    printf '#!/bin/sh\n' | tee bin/sudo >bin/apt-get
    # shellcheck disable=SC2016 # The stand-in expands it.
    printf '#!/bin/sh\ncp "$5" "%s/posted"\n' "$PWD" >bin/gh
    chmod +x bin/*
    PATH=$PWD/bin:$PATH
}

# The first commit is sound, and follows the job page.
adopt() {
    needs python3 -c "import yaml"
    needs curl --version
    needs git --version
    export GIT_CONFIG_GLOBAL=$PWD/gitconfig GIT_CONFIG_NOSYSTEM=1 MAKEFLAGS=
    printf '%s\n' '[user]' name=a email=a@example.org '[protocol "file"]' allow=always >gitconfig
    serve_collection
    publish_spbench
    git init -q library && cd library || return
    cp "$root/tests/plugins/build.c" kernel.c
    printf 'plugin.so: kernel.c\n\tcc -shared -fPIC kernel.c -o $@\n' >Makefile
    git add .
    page_code guard-a-plugin.md sh 1 >../page.sh
    (($(wc -l <../page.sh) <= 5))
    spbench_git=$PWD/../published bash -e ../page.sh
}

# judge RECIPE EXIT_CODE FIRST_LINE: commits the changes, and runs the recipe on a fresh checkout.
judge() {
    local top=$PWD/.. run_folder
    git commit -qam change --allow-empty
    run_folder=$(mktemp -d -p "$top")
    git clone -q --recursive . "$run_folder/checkout"
    rm -f "$top/posted"
    # The threshold leaves no verdict to the times.
    run "-$2" env -C "$run_folder/checkout" REGRESS_OPTIONS=--threshold=1000000 TMPDIR="$run_folder" \
        RUNNER_TEMP="$run_folder" GITHUB_STEP_SUMMARY="$run_folder/summary" IS_FORK=false PULL_REQUEST=1 \
        CI_MERGE_REQUEST_DIFF_BASE_SHA="$(git rev-parse HEAD^)" CI_API_V4_URL="$SPBENCH_COLLECTION_URL" \
        SPBENCH_TOKEN=secret "$BATS_TEST_DIRNAME/recipe_steps.py" "$1"
    [[ $(head -n 1 "$top/posted") == "$3" ]]
    cmp "$top/posted" "$run_folder/checkout/spbench.md"
}

guards_each_commit() {
    judge "$1" 0 "### Passed: 2 same"
    sed -i 's/sum += values\[at\] \* x\[columns\[at\]\]/sum += x[columns[at]] * values[at]/' kernel.c
    judge "$1" 0 "### Passed: 2 same"
    sed -i 's/define FAULT NONE/define FAULT WRONG/' kernel.c
    judge "$1" 1 "### Failed: 1 wrong, 1 same"
    echo mistake >>kernel.c
    judge "$1" 2 "### Failed: nothing was compared; see the log"
    [[ $(grep -c 'GET /site/MM' ../requests) == 2 ]]
}

@test "GitHub's recipe passes an unchanged and a sound commit, and fails a wrong and a broken one" {
    adopt
    guards_each_commit .github/workflows/spbench.yml
}

@test "GitLab's recipe does the same" {
    adopt
    guards_each_commit spbench/examples/gitlab-ci.yml
}
