#!/usr/bin/env bats
# The manual's tables of speed-ups are those that the stored records give, and its links lead somewhere.
load common

root=$BATS_TEST_DIRNAME/../..

# has_table PAGE RECORDS OPTION...
has_table() {
    "$root/scripts/speed_summary.py" "$root/results/$2" "${@:3}" >table
    (($(wc -l <table) > 10))
    run -1 grep -vxFf "$root/docs/$1" table
}

@test "the SpMV tables" {
    needs python3 --version
    has_table performance.md applications.jsonl
    has_table performance.md applications.jsonl --format=packed
    has_table performance.md speed-large.jsonl
}

@test "the SpMM tables" {
    needs python3 --version
    has_table spmm.md spmm.jsonl --spmm=row
    has_table spmm.md spmm.jsonl --spmm=col
    has_table spmm.md spmm-wide.jsonl --spmm=row
    has_table spmm.md spmm-wide.jsonl --spmm=col
}

@test "the CPU's table" {
    needs python3 --version
    "$root/benchmarks/cpu_table.py" "$root"/results/cpu-{2,16}-cores.jsonl >table
    (($(wc -l <table) > 5))
    run -1 grep -vxFf "$root/docs/cpu.md" table
}

@test "the SpGEMM tables" {
    needs python3 --version
    has_table spgemm.md spgemm.jsonl --spgemm=whole
    has_table spgemm.md spgemm.jsonl --spgemm=values
}

@test "each link names a file, and a heading that it has" {
    for page in "$root"/README.md "$root"/docs/*.md "$root"/docs/jobs/*.md; do
        while IFS='#' read -r file anchor; do
            target=${file:+${page%/*}/$file}
            echo "$page links to $file#$anchor"
            [[ -e ${target:=$page} ]]
            [[ -z $anchor ]] ||
                sed -n 's/^#\+ //p' "$target" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-' | grep -qx -- "$anchor"
        done < <(grep -oP '\]\(\K[^):]+(?=\))' "$page")
    done
}
