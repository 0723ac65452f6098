#!/usr/bin/env bats

load common

# [1 2; 0 3] times (1, 2) is (5, 6), and the weights (1, 2) make that 17.
regress() {
    export SPBENCH_MATRICES=$PWD SPBENCH_COLLECTION_URL=file://$PWD/nowhere
    mkdir -p Own "a \"folder"
    printf '%s\n' '%%MatrixMarket matrix coordinate real general' '2 2 3' '1 1 1' '1 2 2' '2 2 3' >Own/a.mtx
    echo "$1" >own.set
    TMPDIR="$PWD/a \"folder" script regress.sh --offline --set=own.set "${@:2}" -- --loops=1
}

@test "a matrix must match its size and its sum" {
    run -0 regress "ss:Own/a # 2 2 3 17 0 17"
    [[ $output == *"ref: 1 cases verified"*"1 of 1 matrices match"* ]]
    for figures in "2 2 3 17.0000001 0 17" "2 2 3 17 1 17" "2 2 4 17 0 17" "3 2 3 17 0 17"; do
        run -1 regress "ss:Own/a # $figures"
        [[ $output == *"FAIL ss:Own/a: "* ]]
    done
    run -2 regress "ss:Own/a"
}

@test "offline, an absent matrix fails with the command that fetches it" {
    run -2 regress "ss:Own/absent # 2 2 3 17 0 17"
    [[ $output == *"scripts/fetch.sh ss:Own/absent"*"0 of 1 matrices match"* ]]
}

@test "a wrong kernel fails it" {
    SPBENCH=$SPBENCH_TESTS/faulty run -1 regress "ss:Own/a # 2 2 3 17 0 17"
    [[ $output == *"WRONG ss:Own/a faulty csr gives-nan: "* ]]
}

@test "a baseline adds the speed, and is never overwritten" {
    known="ss:Own/a # 2 2 3 17 0 17"
    regress "$known" --results=first
    sed 's/"time_us":[^,]*/"time_us":1e-9/' first >fast
    sed 's/"time_us":[^,]*/"time_us":1e9/' first >slow
    run -3 regress "$known" --baseline=fast
    run -0 regress "$known" --baseline=slow --threshold=5
    run -2 regress "$known" --baseline=first --results=./first
}
