#!/usr/bin/env bats
# shellcheck disable=SC2154  # run sets $stderr
# What the options name either runs, or is said not to have run.
load common

@test "a baseline does not stand in for what was named" {
    for option in "--format=packed --op=spmm" "--format=bsr --backend=ref" "--alg=avx2 --type=f16"; do
        [[ $option != *avx2* || $("$SPBENCH" list) == *avx2* ]] || continue
        # shellcheck disable=SC2086
        run -4 --separate-stderr records gen:dense,n=8 $option
        [[ $(fields backend format status <<<"$output") == ref/csr/ok ]]
        [[ $stderr == *"${option%% *} did not run: "*"none of the cases asked for could run" ]]
    done
}

@test "where only a part did not run, that part is named" {
    run -0 --separate-stderr records gen:dense,n=8 --format=csr,packed --op=spmm
    [[ $stderr == *"--format=packed did not run"* && $stderr != *"--format=csr"* ]]
    run -0 --separate-stderr records gen:dense,n=8 --format=csr,tuned --op=spmm --nrhs=2
    [[ $stderr == *"--format=tuned did not run"* ]]
}

@test "what has a row of its own, or was not named, gets no warning" {
    for options in --format=all "--format=csr,packed --backend=cpu" "--format=bsr --block=2,3 --type=f64,f16"; do
        # shellcheck disable=SC2086
        run -0 --separate-stderr records gen:dense,n=8 $options
        [[ $stderr != *"did not run"* ]]
    done
}

@test "SELL's bytes leave out the padding that is not read" {
    printf '%s\n' "%%MatrixMarket matrix coordinate real general" "5 3 6" \
        "1 1 1" "1 2 1" "2 1 1" "5 1 1" "5 2 1" "5 3 1" >a.mtx
    # Three offsets; 4 x 2 columns in the first slice and 1 x 3 in the second; six values.
    [[ $(records a.mtx --backend=cpu --format=sell --slice=4 | fields bytes) == $((3 * 4 + 11 * 4 + 6 * 8)) ]]
    [[ $(records a.mtx --backend=cpu --format=sell --slice=4 --index=64 | fields bytes) == $((20 * 8)) ]]
}
