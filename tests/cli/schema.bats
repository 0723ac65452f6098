#!/usr/bin/env bats
# shellcheck disable=SC2154  # common.bash sets $data
# schema1.jsonl is from a sweep on an H100. It stands for users' files, so it never changes.
load common

# A line for each field of the first record: its name, and what kind of value it has.
shape() {
    head -n 1 | grep -oE '"[a-z_]+":.' | sed -E 's/[-0-9]$/number/; s/:[tf]$/:flag/; s/:"$/:text/'
}

@test "today's records begin with the fields of schema 1, in their order and kinds" {
    "$SPBENCH" sweep --results=out "$data/four.mtx" -- --backend=ref --loops=3 --type=f64,f32
    # These depend on the machine.
    shape <out | grep -Ev '"(gpu|driver|cusparse|cusparse_path)"' >today
    shape <"$data/schema1.jsonl" | grep -Ev '"(gpu|driver|cusparse|cusparse_path)"' >stored
    diff <(grep -v '"job' stored) <(head -n "$(grep -cv '"job' stored)" today)
    run ! grep -vxFf today stored
    names=$(shape <"$data/schema1.jsonl" | grep -v '"job' | cut -d '"' -f 2 | paste -sd ,)
    [[ $(records "$data/four.mtx" --backend=ref --output=csv | head -n 1), == "$names",* ]]
}

@test "the manual describes every field" {
    for name in $(records "$data/four.mtx" --backend=ref --output=csv | head -n 1 | tr , ' '); do
        grep -q "\`$name\`" "$data/../../docs/results.md"
    done
}

@test "compare reads all of a stored file, and matches its cases with today's" {
    run -1 "$SPBENCH" compare "$data/schema1.jsonl" "$data/schema1.jsonl"
    [[ $output == *"1 wrong, 0 missing, 0 slower, 0 faster, 16 same, 0 new" ]]
    records "$data/../../matrices/example.mtx" --backend=ref >new
    records gen:dense,n=40 --op=spgemm --b=gen:uniform,rows=40,cols=9,degree=2 --backend=cpu \
        --threads=16 >>new
    run -1 "$SPBENCH" compare "$data/schema1.jsonl" new
    [[ $output == *" 14 missing, "*" 0 new" ]]
}

@test "a sweep resumes a stored file" {
    cp "$data/schema1.jsonl" out
    run -0 "$SPBENCH" sweep --results=out gen:dense,n=40 -- --op=spmm --trans=h --type=c64 \
        --alpha=1+2i --format=csr --backend=cpu,cusparse
    [[ $output == *"1 were skipped"* ]]
    cmp out "$data/schema1.jsonl"
}

@test "the report shows all of a stored file, and can be about its plug-in" {
    needs python3 -c "import matplotlib"
    script report.py "$data/schema1.jsonl" --out=report.html --method="warp csr"
    grep -q "Show $(wc -l <"$data/schema1.jsonl") records" report.html
    grep -q "warp csr over best cuSPARSE" report.html
    run -2 script report.py "$data/schema1.jsonl" --method=warp
    [[ $output == *"no verified case"*"warp csr"* ]]
}
