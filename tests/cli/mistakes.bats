#!/usr/bin/env bats
# shellcheck disable=SC2154  # bats sets $stderr

load common

# timed ALG [MATRIX] [OPTION]...
timed() {
    "$SPBENCH" "${2:-gen:grid,n=9x8x2}" --plugin="$SPBENCH_TESTS/plugin_mistakes.so" \
        --backend=mistakes --alg="$1" --loops=12 --warmup=0 --output=json "${@:3}"
}

# caught ALG CAUSE [MATRIX] [OPTION]...
caught() {
    run -1 --separate-stderr timed "$1" "${@:3}"
    [[ $(fields status <<<"$output") == wrong && $output == *"\"reason\":\"$2"* ]]
}

check() {
    "$SPBENCH" check --plugin="$SPBENCH_TESTS/plugin_mistakes.so" --alg="$1" "${@:2}"
}

@test "sound kernels pass in every timing mode, with and without a beta" {
    for beta in 0 -3; do
        run -0 timed none,joins_its_thread,folds_alpha_in "" --timing=warm,stream --alpha=2 --beta=$beta
    done
    run -0 timed none "" --timing=cold --loops=1
}

@test "a kernel that works only while y holds NaN is caught in every timing mode" {
    for timing in warm stream cold; do
        caught only_over_nan "it is right only if y starts as NaN" "" --timing=$timing --loops=3
    done
}

@test "a result that arrives late is caught, even if the first came in time" {
    caught returns_early "it returns before its result is complete"
    caught returns_early_later "it returns before its result is complete"
    caught returns_early_later "it returns before its result is complete" "" --beta=1
}

@test "an old x is caught" {
    caught keeps_old_x "it keeps an old x"
    caught keeps_old_x "it keeps an old x" "" --beta=2
}

@test "writing to x or A is caught" {
    caught writes_to_x "it writes to x"
    caught writes_to_a "it writes to the matrix"
}

@test "skipping every other call is caught, whichever calls those are" {
    for loops in 3 4 12 15; do
        run -1 timed every_other_call "" --loops=$loops
        [[ $(fields status <<<"$output") == wrong ]]
    done
}

@test "a result that is kept while x stays the same is caught" {
    caught keeps_result "it skips work" gen:dense,n=700
    caught glances_at_x "it skips work" gen:dense,n=700 --loops=3000
    run -1 check glances_at_x
    [[ $output == *"it skips work while x stays the same"* ]]
}

@test "exit() is a named failure, and earlier records stay" {
    run -1 --separate-stderr timed none,exits
    [[ $(fields alg status <<<"$output") == none/ok ]]
    [[ $stderr == *"a plug-in called exit() in the kernel mistakes csr exits"* ]]
    run -1 check exits
    [[ $output == *"exit() in the kernel mistakes csr exits, on 0 x 0"* ]]
}

@test "a crash is named" {
    ulimit -c 0
    run ! --separate-stderr timed crashes
    [[ $stderr == *"a plug-in crashed with SIGSEGV in the kernel mistakes csr crashes"* ]]
}

@test "check passes a sound kernel" {
    run -0 check folds_alpha_in
    [[ $output == "mistakes spmv   csr    folds_alpha_in ok"*"0 of 1 kernels failed"* ]]
}

@test "check prints each kernel's smallest failing case, and the mistake" {
    run -1 check ignores_alpha,ignores_beta,overruns_y,underruns_y,skips_empty_rows,keeps_old_x,only_over_nan,writes_to_x,returns_early
    [[ $output == *"9 of 9 kernels failed"* ]]
    local report=$output
    failed() {
        [[ $(grep -A2 " $1 *FAILED" <<<"$report") == *"Smallest failing case: $2"*"$3"* ]]
    }
    failed ignores_alpha "1 x 1" "alpha=-2, beta=3"
    failed ignores_beta "1 x 1" "may ignore them"
    failed overruns_y "1 x 1" "it writes past the end of y"
    failed underruns_y "0 x 0" "it writes before the start of y"
    failed skips_empty_rows "no " "5 of 5 rows are off; row 1 is"
    failed keeps_old_x "1 x 1" "it keeps an old x"
    failed only_over_nan "1 x 1" "only if y starts as NaN"
    failed writes_to_x "1 x 1" "it writes to x"
    failed returns_early "1 x 1" "it returns before its result is complete"
}

@test "check fails a type that is claimed but never taken" {
    run -1 check claims_f32 --type=f32
    [[ $output == *"it never ran in spmv f32/32 trans=n: it takes only f64"* ]]
}

@test "check without a plug-in tries the built-in kernels, and says if none can run" {
    run -0 "$SPBENCH" check --backend=cpu --format=sell --type=c64
    [[ $output == "cpu      spmv   sell "*" ok"* ]]
    run -4 "$SPBENCH" check --backend=cuda
    PLUGIN_FAULT=on-gpu run -4 "$SPBENCH" check --plugin="$SPBENCH_TESTS/plugin_sample.so"
    run -2 "$SPBENCH" check matrix.mtx
}

@test "a kernel that declines some block sizes meets another in each combination" {
    run -0 "$SPBENCH_TESTS/conformance" cpu --part=2/2 --plugin="$SPBENCH_TESTS/plugin_large_blocks.so"
    [[ $output == *" 2 combinations of kernel"*" "[1-9]" declined, 0 failed" ]]
}
