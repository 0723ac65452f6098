#!/usr/bin/env bats
# The SpGEMM suite's generator, and what the scripts make of its records.
load common

root=$BATS_TEST_DIRNAME/../..

# gpu_record MATRIX BACKEND ALG TIME WORKSPACE: A, B and C have 1,000,000 bytes together.
gpu_record() {
    printf '{"schema":1,"matrix":"%s.npz","tile":1,"rows":9,"cols":9,"nnz":20,"op":"spgemm",' "$1"
    printf '"backend":"%s","format":"csr","alg":"%s","variant":"%s","type":"f64",' "$2" "$3" "$3"
    printf '"timing":"stream","status":"ok","time_us":%s,"gflops":1,"gbps":%s,' "$4" $((1000 / $4))
    printf '"products":7000,"c_nnz":2000,"workspace":%s}\n' "$5"
}

suite_records() {
    gpu_record a cusparse default 1000 8000000
    gpu_record a cusparse alg2 500 1000000
    gpu_record a cuda default 20 10000
    gpu_record b cusparse default 200 1000000
    gpu_record b cuda default 50 40000
    for matrix in a b; do
        gpu_record $matrix cusparse reuse-det 40 2000000
        gpu_record $matrix cusparse reuse-nondet 10 1000000
        gpu_record $matrix cuda reuse-det 8 10000
        gpu_record $matrix cuda reuse-nondet 5 10000
    done
}

@test "the summary takes cuSPARSE's fastest of the same kind, and caps nothing" {
    needs python3 --version
    suite_records >r
    run -0 script speed_summary.py r --spgemm=whole
    [[ ${lines[2]} == '| '?a?' | 2,000 | 3.5 | 0.500 | alg2 | 0.020 | 25.00 | 0.01 | 1.00% | 1.00% |' ]]
    [[ $output == *"Geometric mean"*"**10.00** |  | **2.00%** | **2.00%** |"* ]]
    [[ ${lines[-1]} == *Worst*"**4.00** |  | **4.00%** | **4.00%** |" ]]
    run -0 script speed_summary.py r --spgemm=values
    [[ ${lines[-1]} == *"**2.00** |"* ]]
    run -0 script speed_summary.py r --spgemm=reuse-det
    [[ ${lines[-1]} == *"**5.00** |"* ]]
}

@test "the report has sections for the values alone, and shows C and the workspace" {
    needs python3 -c "import matplotlib"
    suite_records >r
    script report.py r --out=report.html --tables=t
    [[ $(grep -h ',cuda csr' t/?-summary.csv | cut -d, -f1,7 | xargs -d '\n') == \
        "spgemm f64 stream,10 spgemm f64 stream values_only=reuse-det,5 spgemm f64 stream values_only=reuse-nondet,2" ]]
    [[ $(head -n 1 t/cases.csv) == *,products,c_nnz,workspace,levels,products_per_entry,values_only,* ]]
    [[ $(tail -n 1 t/cases.csv) == *,7000,2000,10000,,3.5,reuse-nondet,* ]]
    grep -q 'Entries of C.*Products an entry.*Workspace, MB' report.html
}

@test "the generator's set is one that a sweep can run" {
    needs python3 -c "import scipy"
    python3 -B "$root/benchmarks/applications/products.py" p --shrink=100 friends similarity
    "$SPBENCH" sweep --results=r p/products.set -- --op=spgemm --backend=cpu --loops=1
    [[ $(grep '"backend":"cpu"' r | fields rows status) == "1000/ok 25/ok" ]]
    run -2 python3 -B "$root/benchmarks/applications/products.py" p strangers
}

@test "the squares are those of the regression set's square matrices, but for lp1" {
    diff <(awk '/^ss:/ && $3 == $4 && !/lp1/ { print $1 }' "$root/matrices/regression.set") \
        <(awk '/^ss:/ { print $1 }' "$root/matrices/squares.set")
}
