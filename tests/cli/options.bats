#!/usr/bin/env bats
# shellcheck disable=SC2030,SC2031 # Tests are subshells.
# shellcheck disable=SC2154  # bats sets $stderr, and common.bash $data

load common

refused() {
    local cause=$1
    shift
    run -2 --separate-stderr "$SPBENCH" --backend=ref "$@"
    [[ -z $output && $stderr == "spbench: "*"$cause"* ]]
}

@test "options take both forms, before and after the matrix" {
    run -0 "$SPBENCH" --loops 2 --alpha -1.5 gen:dense,n=3 --backend=ref --output json
    [[ $(fields loops alpha <<<"$output") == 2/-1.5 ]]
}

@test "every combination of the lists is one case" {
    run -0 records gen:dense,n=6 --backend=cpu --format=bsr --block=2..3,3,auto --type=f64,f32 \
        --threads=1,2
    [[ $(fields type block threads <<<"$output" | tr ' ' '\n' | sort -u | wc -l) == 12 ]]
    [[ ${#lines[@]} == 12 ]]
    run -0 records gen:dense,n=6 --backend=ref --index=32,64 --timing=stream,cold
    [[ $(fields index timing <<<"$output") == "32/stream 32/cold 64/stream 64/cold" ]]
}

@test "--method runs just the methods that it names, in their order" {
    run -0 records gen:dense,n=6 --block=2,4 --method="cpu bsr 3, ref  csr,cpu csr portable,cpu bsr" \
        --format=all --alg=all
    [[ $(fields backend format alg block <<<"$output") == "cpu/bsr/default/3 ref/csr/default/null \
cpu/csr/portable/null cpu/bsr/default/2 cpu/bsr/default/4" ]]
    run -0 records gen:dense,n=6 --type=f64,f32 \
        --method="cpu sell slice 4,cpu sell 4,cpu bsr portable block 2"
    [[ $(fields type alg slice block <<<"$output") == "f64/default/4/null f64/portable/null/2 \
f32/default/4/null f32/portable/null/2" && ${#lines[@]} == 4 ]]
    run -0 records gen:dense,n=6 --format=fastest --method="cpu coo,cpu csc"
    [[ $(fields format <<<"$output") == c[os][oc] ]]
    run -0 "$SPBENCH" gen:dense,n=6 --loops=3 "--plugin=$SPBENCH_TESTS/plugin_sample.so" \
        --method="sample csr,cpu bsr 3,ref csr"
    [[ $(awk '$NF == "ok" { print $1, $2 }' <<<"$output" | sort | xargs) == "cpu bsr ref csr sample csr" ]]
}

@test "a method that cannot run says so" {
    run -0 records gen:dense,n=6 --method="ref bsr 2,cpu bsr 2,cpu csr loop"
    [[ $(fields backend alg status <<<"$output") == \
        "ref/default/unsupported cpu/default/ok cpu/loop/unsupported" ]]
    run -4 records gen:dense,n=6 --method="ref coo"
    [[ $output == *"none of the cases asked for could run" ]]
    run -4 records gen:dense,n=6 --method="cpu csr,cuda bsr 8"
    [[ $output == "spbench: no GPU: "* ]]
}

@test "a bad method names its cause" {
    while IFS='|' read -r list cause; do
        run -2 records gen:dense,n=2 "--method=$list"
        [[ $output == "spbench: --method: $cause"* ]]
    done <<END
cpu|'cpu' is not a back end and a format
cpu csr,|'' is not a back end and a format
gpu csr|'gpu' is not one of: ref
cpu ell|'ell' is not one of: csr
cpu csr 8|'8' is not one of: default
cpu bsr 0|'0' is not a whole number from 1
cpu bsr block|'' is not a whole number from 1
cpu csr avx2 portable|'avx2' and 'portable' cannot both
$(seq -s , -f "cpu bsr %g" 33)|a list holds at most 32 methods
END
    for option in --backend=cpu --format=csr --alg=portable; do
        run -2 records gen:dense,n=2 --method="cpu csr" $option
        [[ $output == *"--method takes the place of"* ]]
    done
}

@test "a format that is mostly padding runs only when it is named" {
    run -0 records gen:uniform,rows=500,cols=500,degree=2 --backend=cpu
    [[ $output != *'"format":"bsr"'* ]]
    run -0 records gen:uniform,rows=500,cols=500,degree=2 --backend=cpu --format=bsr
    [[ $(fields format <<<"$output") == bsr ]]
}

@test "what a back end lacks is a row only if the back end was named" {
    run -0 "$SPBENCH_TESTS/faulty" gen:dense,n=4 --loops=1 --output=json --alg=sound \
        --format=csr,bsr --backend=faulty
    [[ $(fields format status <<<"$output") == "csr/ok bsr/unsupported" ]]
    run -0 "$SPBENCH_TESTS/faulty" gen:dense,n=4 --loops=1 --output=json --alg=sound --format=csr,bsr
    [[ $output != *unsupported* ]]
}

@test "a format that cannot fit is a row with the amount that it needs" {
    run -4 records gen:uniform,rows=999999,cols=999999,degree=1 --backend=ref,cpu --format=bsr \
        --block=40000
    [[ ${lines[1]} == *'"status":"no_memory","reason":"bsr needs 8 TB of memory'* ]]
}

@test "a matrix that cannot fit is refused at once" {
    run -4 records gen:dense,n=3000000 --backend=ref
    [[ $output == *"gen:dense,n=3000000: the matrix needs 360 TB of memory"* ]]
    run -4 records gen:grid,n=99999999999x99999999999x99999999999 --backend=ref
    run -4 records "$data/three.mtx" --tile=9000000000000000000 --backend=ref
}

@test "bad usage names its cause" {
    refused "no matrix given"
    refused "did you mean --format?" gen:dense,n=2 --form=csr
    refused "--loops: '0' is not a whole number from 1" gen:dense,n=2 --loops=0
    refused "--loops: '1e3' is not" gen:dense,n=2 --loops=1e3
    refused "--loops needs a value" gen:dense,n=2 --loops
    refused "--format: 'ell' is not one of: csr" gen:dense,n=2 --format=csr,ell
    refused "--block: '2' is not a whole number from 8" gen:dense,n=2 --block=8..2
    refused "--backend: 'gpu' is not one of: ref, cpu, cusparse, cuda" gen:dense,n=2 --backend=gpu
    refused "--alg: 'best' is not one of" gen:dense,n=2 --alg=best
    refused "'1+2' is not a finite number" gen:dense,n=2 --alpha=1+2
    refused "a complex alpha or beta needs" gen:dense,n=2 --beta=1+2i
    refused "--deterministic takes no value" gen:dense,n=2 --deterministic=no
    refused "does not apply to 'spbench info'" info gen:dense,n=2
    refused "the matrix is complex" "$data/../reader-cases/hermitian.mtx" --type=f64
    refused "this vector must be 3 x 1" "$data/three.mtx" --x="$data/four_x.mtx"
}

@test "a bad generator names its cause" {
    refused "'band' is not one of: grid" gen:band,n=2
    refused "rmat needs degree=" gen:rmat,scale=3
    refused "'m' is not one of: n" gen:dense,m=3
    refused "give three sizes" gen:grid,n=4x4
    refused "keep: '2' is not a number from 0 to 1" gen:grid,n=4x4x1,keep=2
    refused "n is given twice" gen:dense,n=3,n=4
}

@test "a bad matrix does not stop the next" {
    run -2 --separate-stderr records absent.mtx gen:dense,n=2 --backend=ref
    [[ $stderr == "spbench: absent.mtx: "* && $(fields status <<<"$output") == ok ]]
}

@test "ss: names are found in the collection's folder" {
    export SPBENCH_MATRICES=$PWD/collection
    mkdir -p collection/Own
    gzip <"$data/three.mtx" >collection/Own/three.mtx.gz
    run -0 records ss:Own/three --backend=ref --tile=5
    [[ $(fields rows nnz tile <<<"$output") == 15/30/5 ]]
    refused "scripts/fetch.sh ss:Own/absent" ss:Own/absent
    refused "expected ss:Group/Name" ss:../three
}

@test "--real keeps a complex matrix's pattern, and the Williams set uses it for QCD" {
    export SPBENCH_MATRICES=$PWD
    mkdir QCD
    printf '%s\n' '%%MatrixMarket matrix coordinate complex general' '2 2 3' '1 1 2 7' '1 2 0 8' \
        '2 2 5 9' >QCD/conf5_4-8x8-05.mtx
    grep QCD "$data/../../matrices/williams.set" >qcd.set
    "$SPBENCH" sweep --results=out qcd.set -- --backend=ref --loops=1 --x=ones --save-y=y.mtx
    [[ $(fields nnz type assumed <out) == "3/f64/the imaginary parts are dropped" ]]
    [[ $(saved_values y.mtx) == "2 5" ]]
    [[ $(records "$data/three.mtx" --real --backend=ref | fields type assumed) == f64/null ]]
}

@test "a GPU back end or conversion that is named but absent is exit code 4" {
    for option in --backend=cuda --backend=ref,cusparse --convert=device; do
        run -4 records gen:dense,n=2 $option
        [[ $output == "spbench: no GPU: "* ]]
    done
}
