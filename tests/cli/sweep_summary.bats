#!/usr/bin/env bats
# shellcheck disable=SC2154  # bats sets $stderr

load common

# timed MATRIX "BACKEND FORMAT" TIME [MEMBERS]: later members replace the usual ones.
timed() {
    local usual='"schema":1,"op":"spmv","type":"f64","timing":"warm","alg":"default","status":"ok"'
    echo "{$usual,\"matrix\":\"$1\",\"backend\":\"${2% *}\",\"format\":\"${2#* }\",\"time_us\":$3${4:+,$4}}"
}

# The summary of the file `out`, through a shard that has no matrix to run.
summary() {
    "$SPBENCH" sweep --results=out --shard=2/2 gen:dense,n=2 -- "$@" 2>/dev/null | tr -s ' '
}

three_matrices() {
    timed a "ref csr" 8 && timed b "ref csr" 8 && timed c "ref csr" 8
    timed a "cpu bsr" 9 '"block":2' && timed a "cpu bsr" 1 '"block":4' && timed b "cpu bsr" 16 '"block":4'
    timed a "cpu csr" 1 && timed a "cpu csr" 2 && timed a "cpu csr" 100 && timed b "cpu csr" 2
    timed c "cpu csr" 1 && timed c "cpu csr" 1 '"status":"wrong"'
    timed c "cpu coo" null '"status":"unsupported"'
}

@test "a sweep ends with each method's wins and geometric mean" {
    three_matrices >out
    timed a "cpu csr" 6 '"type":"f32"' >>out
    timed a "cpu coo" 2 '"type":"f32"' >>out
    summary | sed '/^A win/,$d; /^$/d; /^method/d' >said
    diff - said <<'END'
f64 on 3 matrices; wins and speed-ups are over the ref loop
ref csr 0 of 3 1.00x 1 0
cpu bsr 1 of 2 2.00x 1 0
cpu csr 2 of 2 4.00x 1 1
f32 on 1 matrix; wins and speed-ups are over cpu csr
cpu csr 0 of 1 1.00x 0 0
cpu coo 1 of 1 3.00x 1 0
END
}

@test "the summary is over a named baseline, or else cuSPARSE, and never mixes machines" {
    three_matrices >out
    [[ $(summary --baseline="cpu bsr 2") == *$'over cpu bsr block 2\n'*$'\ncpu csr 1 of 1 4.50x'*"--split=block" ]]
    [[ $(summary --baseline="cpu coo") == *"the baseline has no verified case"*$'\nref csr - - 1 0'* ]]
    timed a "cusparse csr" 4 '"gpu":"one"' >>out
    [[ $(summary) == *$'over cuSPARSE CSR\n'*$'\ncpu csr 1 of 1 2.00x'* ]]
    timed a "mine csr" 4 '"job_plugins":"1"' >>out
    timed a "mine csr" 5 '"job_plugins":"2"' >>out
    [[ $(summary) == *"more than one build of a plug-in"* ]]
    timed b "cusparse csr" 4 '"gpu":"another"' >>out
    [[ $(summary) == *"more than one GPU"* && $(summary) != *wins* ]]
}

@test "the command that a sweep prints makes a report with the same means" {
    needs python3 -c "import matplotlib"
    spbench-report() { script report.py "$@"; }
    run -0 --separate-stderr "$SPBENCH" sweep --results="-my 'runs'" gen:dense,n=30 gen:dense,n=40 -- \
        --method="cpu coo,cpu bsr" --block=2,4 --threads=1 --loops=3
    eval "${lines[-1]} --tables=tables"
    mean=$(awk '$2 == "bsr" { print $6 }' <<<"$output")
    python3 - "${mean%x}" <<'END'
import csv, sys
row = next(row for row in csv.DictReader(open("tables/1-summary.csv")) if row["method"] == "cpu bsr")
assert row["baseline"] == "cpu coo" and abs(float(row["geomean"]) - float(sys.argv[1])) < 0.006, row
END
}
