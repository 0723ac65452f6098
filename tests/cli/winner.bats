#!/usr/bin/env bats
# From the benchmark's winner to its options, and --format=fastest.
load common

# reproduces FIELDS OPTION...: the last lines' options give the winner's case.
reproduces() {
    local matrix=gen:grid,n=6x6x1,dof=2 options
    options=$("$SPBENCH" $matrix --loops=3 "${@:2}" | sed -n 's/^To run it again://p; s/^Add these.*plan://p' | xargs -d '\n')
    [[ $(eval "records $matrix $options" | tail -n 1 |
        fields backend format alg block slice threads type index trans op nrhs layout timing reorder \
            deterministic_requested) == "$1" ]]
}

@test "the table ends with the options that reproduce its winner" {
    reproduces cpu/bsr/default/3/null/2/f32/64/n/spmv/1/null/warm/none/true \
        --backend=cpu --format=bsr --block=3 --threads=2 --type=f32 --index=64 --deterministic
    reproduces cpu/sell/default/null/8/1/f64/32/t/spmv/1/null/cold/rcm/false \
        --backend=cpu --format=sell --slice=8 --trans=t --timing=cold --reorder=rcm
    reproduces ref/csr/default/null/null/1/c64/32/n/spmm/3/col/warm/none/false \
        --backend=ref --op=spmm --nrhs=3 --layout=col --type=c64
    reproduces cpu/csr/portable/null/null/1/f64/32/n/spmv/1/null/warm/none/false --backend=cpu --format=csr --alg=portable
    cp "$SPBENCH_TESTS/plugin_sample.so" "my plug-in.so"
    run -0 "$SPBENCH" gen:dense,n=4 --loops=3 --plugin="my plug-in.so" --backend=sample --format=csr
    [[ ${lines[-1]} == "To run it again: --plugin='my plug-in.so' --backend=sample --format=csr"* ]]
}

@test "an SpMM's algorithm and --real are options of the benchmark, not of a plan" {
    printf '%%%%MatrixMarket matrix array complex general\n1 1\n2 3\n' >complex.mtx
    run -0 "$SPBENCH" complex.mtx --loops=3 --real --backend=cpu --format=csr --op=spmm --nrhs=2 --alg=portable
    [[ ${lines[-2]} != *--alg* && ${lines[-1]} == *"plan: --op=spmm --alg=portable --nrhs=2 --layout=row --real" ]]
}

@test "a transposed winner's options say which way it transposes" {
    for how in explicit native; do
        run -0 "$SPBENCH" gen:dense,n=9 --loops=3 --backend=cpu --format=csc --trans=t --transpose=$how
        [[ ${lines[-1]} == *" --trans=t --transpose=$how" ]]
        [[ $(eval "records gen:dense,n=9 ${lines[-1]#*:}" | fields format transpose) == "csc/$how" ]]
    done
    run -4 records gen:dense,n=9 --backend=ref --trans=t --transpose=native
    [[ $output == *"--transpose=native needs cuSPARSE, or --format=csc on the CPU" ]]
}

@test "--format=fastest keeps one record for each matrix and setting" {
    run -0 --separate-stderr records gen:dense,n=9 gen:dense,n=8 --format=fastest --type=f64,f32
    [[ ${#lines[@]} == 4 && $(fields rows type status <<<"$output") == "9/f64/ok 9/f32/ok 8/f64/ok 8/f32/ok" ]]
    run -0 --separate-stderr records gen:dense,n=9 --format=fastest --output=csv
    [[ ${#lines[@]} == 2 && ${lines[0]} == schema,* ]]
    run -0 --separate-stderr records gen:dense,n=9 --format=fastest --output=table
    [[ $output == *$'\nref '*" tuned "*"To run it again: "* ]]
}

@test "--format=fastest still shows a wrong case, beside the verified winner" {
    run -1 --separate-stderr "$SPBENCH_TESTS/faulty" gen:dense,n=9 --loops=3 --output=json \
        --backend=faulty --format=fastest --alg=sound,drifts,gives-nan
    [[ $(fields alg status <<<"$output" | xargs -n 1 | sort | xargs) =~ ^(drifts/ok\ gives-nan/wrong|gives-nan/wrong\ sound/ok)$ ]]
}
