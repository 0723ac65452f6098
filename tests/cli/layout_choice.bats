#!/usr/bin/env bats
# benchmarks/choice.py, which checks the choice of GPU layouts against a run with --alg=all.
load common

choice=$BATS_TEST_DIRNAME/../../benchmarks/choice.py
results=results.jsonl

# timed MATRIX FORMAT ALG:MICROSECONDS...
timed() {
    local pair
    needs python3 --version
    for pair in "${@:3}"; do
        printf '{"schema":1,"matrix":"%s","op":"spmv","backend":"cuda","format":"%s","alg":"%s",' \
            "$1" "$2" "${pair%:*}"
        printf '"variant":"%s","status":"ok","time_us":%s}\n' "${pair%:*}" "${pair#*:}"
    done >>"$results"
}

@test "it passes good choices, and sets a packed layout against tuned's" {
    timed a tuned default:10 tile:10 patch:12
    timed b tuned default:10.1 tile:12 patch:10
    timed b packed default:5 mirror:5
    run -0 "$choice" "$results"
    [[ $output == *"3 choices lose 0.3% on average"*"mirror is at best 2.00 times"* ]]
}

@test "a slow choice fails" {
    timed a tuned default:13 tile:10 patch:13
    timed b tuned default:10 tile:12 patch:10
    run -1 "$choice" "$results"
    [[ $output == *"takes 1.30 times as long as tile"* ]]
}

@test "a layout that wins nowhere by 3% fails" {
    timed a tuned default:10 tile:10 patch:12
    timed b tuned default:10 tile:10.2 patch:10
    run -1 "$choice" "$results"
    [[ $output == *"patch wins nowhere"* ]]
}

@test "a run without named layouts is refused" {
    timed a tuned default:10
    run -1 "$choice" "$results"
    [[ $output == *--alg=all* ]]
}
