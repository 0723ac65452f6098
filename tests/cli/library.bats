#!/usr/bin/env bats

load common

build=$SPBENCH_TESTS/..
checkout=$BATS_TEST_DIRNAME/../..

@test "both libraries export what the header declares, and nothing else" {
    needs nm --version
    declared=$(grep -o '\bspb_[a-z_]*(' "$checkout/src/spbench.h" | tr -d '(' | sort -u)
    [[ $(nm -Dj --defined-only "$build/libspbench.so" | sort) == "$declared" ]]
    [[ $(nm -gj --defined-only "$build/libspbench.a" | sort) == "$declared" ]]
}

@test "the library passes its tests without a word of its own" {
    cd "$checkout"
    run -0 "$SPBENCH_TESTS/library" cpu
    [[ $output == ok* ]]
    run ! grep -v '^ok ' <<<"$output"
}

@test "the update benchmark prints a row for each matrix" {
    run -0 "$SPBENCH_TESTS/update_benchmark" cpu --type=f32 --alg=portable gen:dense,n=9 gen:dense,n=3
    [[ ${#lines[@]} == 4 && ${lines[3]} == *"gen:dense,n=3"*"| portable |"* ]]
}

@test "the Python module passes its tests" {
    [[ -z $SPBENCH_SANITIZED ]] || skip "Python cannot load a library built with ASan"
    needs python3 -c "import scipy"
    SPBENCH_LIBRARY=$build/libspbench.so PYTHONPATH=$checkout/python \
        python3 -B -m unittest discover -s "$checkout/tests/python"
}

@test "the manual page has every row of the option table, and groff has no complaint" {
    mapfile -t names < <(sed -n 's/^ *{\?\.name = "\(.*\)",$/\1/p' "$checkout/src/options/table.c")
    ((${#names[@]} > 60))
    for name in "${names[@]}"; do
        grep -qE -- "^\\\\fB\\\\-\\\\-${name//-/\\\\-}(=|\\\\fR)" "$build/spbench.1"
    done
    needs groff --version
    run -0 groff -man -ww -z "$build/spbench.1"
    [[ -z $output ]]
}

completed() {
    # shellcheck disable=SC2034 # The completion reads them.
    local COMP_WORDS=(spbench "$@") COMP_CWORD=$#
    _spbench || return
    echo "${COMPREPLY[*]}"
}

@test "bash completes commands, each command's options, their values and files" {
    # shellcheck disable=SC1091
    source "$build/completion.bash"
    touch "some matrix.mtx"
    [[ $(completed s) == "some matrix.mtx sweep" ]]
    [[ $(completed a.mtx --t) == "--type= --trans= --transpose= --triangle= --timing= --tile= --threads=" ]]
    [[ $(completed help r) == run && $(completed help s) == sweep ]]
    [[ $(completed compare --t) == "--threshold=" ]]
    [[ $(completed sweep --lo) == "" && $(completed sweep -- --lo) == "--loops=" ]]
    [[ $(completed --timing =) == "warm cold stream" ]]
    [[ $(completed --format = csr,c) == "csr,csr csr,csc csr,coo" ]]
    [[ $(completed --backend cus) == "cusparse" && $(completed --x = o) == ones ]]
}
