#!/usr/bin/env bats
# scripts/accept.sh, on the GPUs that tests/fakes/node.sh makes up.

load common

# on_node "MODEL:RUN..." COMMAND...
on_node() {
    rm -f sweeps
    (
        unset CUDA_VISIBLE_DEVICES
        [[ -z ${VISIBLE-} ]] || export CUDA_VISIBLE_DEVICES=$VISIBLE
        local -x REAL=$SPBENCH
        SPBENCH=$BATS_TEST_DIRNAME/../fakes/node.sh FAKE_GPUS=$1 "${@:2}"
    )
}

accept() {
    on_node "$1" script accept.sh "${@:2}" 2>said
}

# The GPUs in the order in which they ran.
ran() {
    cut -d ' ' -f 1 sweeps | xargs
}

@test "like GPUs are accepted, each after one run, and another model is not set against them" {
    run -0 accept "H100:100 H100:98 A100:200 H100:97"
    [[ $(ran) == "0 1 2 3" && ${lines[-1]} == "4 of 4 accepted" ]]
    [[ ${lines[0]} == "GPU 0: H100, 00000000:10:00.0, GPU-abc0" ]]
    [[ ${lines[1]} == "    ok: 1.031 times as long as GPU 3" && ${lines[5]} == *"speed is not judged" ]]
    [[ ${lines[7]} == "    ok: 0.990 times as long as GPU 1" ]]
}

@test "slow GPUs are named with what differs, even if they are the majority" {
    run -3 accept "H100:130 H100:100 H100:107"
    [[ $(ran) == "0 1 2 0 2" && ${lines[-1]} == "1 of 3 accepted; not: GPU 0 (SLOW) GPU 2 (SLOW)" ]]
    [[ ${lines[1]} == "    SLOW: 1.300 times as long as GPU 1" ]]
    [[ $output == *"Different power limit (W): 700 -> 350"* ]]
}

@test "the fastest GPU is slow if one of its cases is, and one slow run is forgiven" {
    run -3 accept "H100:95+130 H100:100"
    [[ ${lines[-1]} == *"not: GPU 0 (SLOW)" && $output == *"slower   gen:grid"*"op=spmm"* ]]
    run -0 accept "H100:100 H100:150/100"
    [[ $output == *"ok: 1.000 times as long as GPU 0, after a slow first run"* ]]
}

@test "a second run changes the others' reference, and keeps the name of a GPU that it loses" {
    run -3 accept "H100:130 H100:150/100" --results=kept
    [[ $(ran) == "0 1 1 0" && ${lines[1]} == "    SLOW: 1.300 times as long as GPU 1" ]]
    grep -q 'name="kept/gpu-1.jsonl"' kept/gpu-1.xml
    run -1 accept "H100:130 H100:150/lost" --results=kept
    [[ ${lines[1]} == *"speed is not judged" && $(grep -l '<failure' kept/*.xml) == kept/gpu-1.xml ]]
    grep -q 'GPU 1: H100, 00000000:11:00.0, GPU-abc1.*fallen off the bus' kept/gpu-1.xml
}

@test "a wrong, lost, full or absent GPU fails, is no one's reference, and stops no other" {
    run -1 accept "H100:wrong H100:lost H100:full H100:100 H100:200" --gpus=0,1,2,3,4,5 --results=kept
    [[ ${lines[-1]} == "1 of 6 accepted; not: GPU 0 (WRONG) GPU 1 (FAILED) GPU 2 (FAILED) GPU 4 (SLOW) GPU 5 (FAILED)" ]]
    [[ $output == *"wrong gen:rmat"*"fallen off the bus"*"no_memory gen:"*"2.000 times as long as GPU 3"* ]]
    [[ $(grep -l '<failure' kept/*.xml | xargs) == "$(echo kept/gpu-{0,1,2,4,5}.xml)" && -s kept/gpu-3.xml ]]
    needs python3 -c pass
    python3 -c 'import sys, xml.etree.ElementTree as tree; [*map(tree.parse, sys.argv[1:])]' kept/*.xml
}

@test "a baseline is one file for all or a folder with each GPU's own, and is never replaced" {
    accept "H100:100 A100:200" --results="first run"
    run -0 accept "H100:100 A100:200" --baseline="first run"
    [[ ${lines[3]} == "    ok: 1.000 times as long as the baseline" ]]
    run -3 accept "H100:120 H100:120" --baseline="first run/gpu-0.jsonl"
    [[ ${lines[-1]} == "0 of 2 accepted"* ]]
    run -1 accept "H100:100" --baseline="first run"
    [[ ${lines[-1]} == "1 of 2 accepted; not: GPU 1 (FAILED)" ]]
    run -0 accept "H100:190" --baseline="first run/gpu-1.jsonl"
    [[ ${lines[1]} == *"the baseline, which is of another model: A100" ]]
    run -0 accept "H100:120" --baseline="first run" --gpus=0 --threshold=25 --mean=25
    run -1 accept "H100:100" --baseline="first run" --gpus=0 -- --index=64
    [[ ${lines[1]} == *"it lacks cases that the baseline has" ]]
    run -2 accept "H100:100 A100:200" --baseline="first run/gpu-1.jsonl" --results="./first run"
}

@test "it keeps to the visible GPUs, takes a set, and does without cuSPARSE" {
    echo gen:dense,n=9 >-own.set
    VISIBLE=fake-1,fake-0 FAKE_CUSPARSE='' accept "H100:100 H100:100" --gpus=1 --set=-own.set --results=kept
    [[ $(<sweeps) == "0 --backend=cuda "* && $(fields matrix <kept/gpu-1.jsonl) == gen:dense ]]
    grep -q "cuSPARSE was not found" said
}

@test "what is wrong with the request is said before any GPU runs" {
    echo '{"schema":1,"ma' >torn
    for argument in --gpus=a --baseline=absent --baseline=torn --threshold=x --set=torn --what; do
        run -2 accept H100:100 $argument
        [[ -s said && ! -e sweeps ]]
    done
    run -4 accept H100:100 --results=torn/below
    run -2 accept H100:100 -- --type=f99
    run -4 accept ""
    [[ $(<said) == "accept.sh: there is no GPU; spbench list says why" ]]
}

@test "the job page's commands run as they are written" {
    as_in_checkout
    run -0 on_node "H100:100 H100:101 H100:99 H100:100" bash -e <(page_code accept-node.md sh)
    [[ $(grep -c '^4 of 4 accepted' <<<"$output") == 3 && -s today/gpu-3.xml ]]
    grep -q '"exit_code":0' gpu-0.json
}
