#!/usr/bin/env bats
# shellcheck disable=SC2154  # common.bash sets $data, and bats $stderr
# The timed choice among a kernel's candidates, and when packed gets a row.

load common

choosy() {
    "$SPBENCH_TESTS/choosy" --loops=3 --warmup=0 "$@"
}

# tuned COSTS [OPTIONS]
tuned() {
    COSTS=$1 choosy gen:dense,n=9 --backend=choosy --format=tuned --output=json "${@:2}"
}

# matrix VALUE: the test's packed kernel finds something to pack if VALUE is 1.
matrix() {
    printf '%%%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 %s\n' "$1" >"$1.mtx"
}

@test "the fastest candidate stays, after three runs each on scratch vectors that count as set-up" {
    run -0 --separate-stderr tuned 5324 --beta=2
    [[ $(fields variant status <<<"$output") == "candidate number 2/ok" ]]
    [[ $(fields time_us <<<"$output") == 2000.* && $(fields setup_us <<<"$output") == 42000.* ]]
    [[ $(xargs <<<"$stderr") == "released 0 after 3 released 1 after 3 released 3 after 3 released 2 after 3" ]]
    run -0 --separate-stderr tuned 1112
    [[ $(fields variant <<<"$output") == "candidate number 0" ]]
}

@test "nothing is timed with one candidate, or under --deterministic" {
    for arguments in 5 "51 --deterministic"; do
        # shellcheck disable=SC2086
        run -0 --separate-stderr tuned $arguments
        [[ $stderr == "released 0 after 0" && $(fields setup_us <<<"$output") == 0.0* ]]
    done
}

@test "a candidate that declines or lacks memory is passed over, and one that fails is not" {
    run -0 --separate-stderr tuned 5um3
    [[ $(fields variant status <<<"$output") == "candidate number 3/ok" ]]
    [[ $(grep -c released <<<"$stderr") == 4 ]]
    run -1 --separate-stderr tuned 5f3
    [[ $(fields status reason <<<"$output") == "failed/candidate 1 says f" ]]
    [[ $(xargs <<<"$stderr") == "released 1 after 0 released 0 after 3" ]]
}

@test "a default run has a packed row only where it depends on the values" {
    matrix 1 && matrix 2
    choosy 1.mtx --backend=choosy --output=json | grep '"ok"' >out
    [[ $(fields format depends_on_values <out) == "tuned/false packed/true" ]]
    run -0 choosy 2.mtx --backend=choosy --output=json
    [[ $output == *'"tuned"'* && $output != *'"packed"'* ]]
    for formats in packed all; do
        choosy 2.mtx --backend=choosy --format=$formats --output=json | grep '"packed"' >out
        [[ $(fields status depends_on_values <out) == ok/false ]]
    done
}

@test "a back end without packed says so only when that is named" {
    for formats in --format=all --alg=all; do
        run -0 records gen:dense,n=9 --backend=cpu --op=spmm $formats
        [[ $output != *'"packed"'* ]]
    done
    run -4 records gen:dense,n=9 --backend=cpu --op=spmm --format=packed
    [[ $output == *"cpu has no packed"* ]]
}

@test "the table marks a row that depends on the values, and makes room for a long variant" {
    matrix 1 && matrix 2
    choosy 1.mtx --backend=ref,choosy --format=packed >out
    [[ $(grep -c "^packed depends on this matrix's values" out) == 1 ]]
    [[ $(grep ' ok$' out | awk '{print length}' | uniq -c | awk '{print $1}') == 2 ]]
    run -0 choosy 2.mtx --backend=choosy --format=packed
    [[ $output != *"depends on"* ]]
}

@test "the conformance suite runs every candidate" {
    local suite=("$SPBENCH_TESTS/conformance" cpu --part=5/40 "--alg=first"
        "--plugin=$SPBENCH_TESTS/plugin_sample.so")
    PLUGIN_FAULT=third-candidate run -1 "${suite[@]}"
    [[ $output == *"FAIL sample csr"*"candidate 2 (first)"* && $output != *"candidate 1"* ]]
    run -0 "${suite[@]}"
}

@test "the conformance suite sees what a packing loses, and a packing that is never reached" {
    local suite=("$SPBENCH_TESTS/conformance" cpu --quick --packings
        "--plugin=$SPBENCH_TESTS/plugin_packing.so")
    run -0 "${suite[@]}"
    LOSS=twin run -1 "${suite[@]}"
    [[ $output == *"sym with one odd bit"*"does not come back"* ]]
    LOSS=residual run -1 "${suite[@]}"
    [[ $output == *"sym with noise"*"does not come back"* ]]
    LOSS=dictionary run -1 "${suite[@]}"
    [[ $output == *"dict256 with no flaw"*"does not come back"* ]]
    for loss in nan infinity; do
        LOSS=$loss run -1 "${suite[@]}"
        [[ $output == *"with special values"*"does not come back"* ]]
    done
    LOSS=skew run -1 "${suite[@]}"
    [[ $output == *"never reached skew in f64"* ]]
}
