#!/usr/bin/env bats
# The manual's speed-ups are those that the stored records give, and its links lead somewhere.
load common

root=$BATS_TEST_DIRNAME/../..

@test "each speed-up in performance.md is what its records give" {
    needs python3 --version
    rows=0
    while IFS='|' read -r _ _ _ mean worst source _; do
        read -r records options <<<"${source//\`/}"
        # shellcheck disable=SC2086 # There may be several options.
        figures=$("$root/scripts/speed_summary.py" "$root/results/$records" $options --headline)
        echo "$source gives $figures"
        [[ $figures == "|$mean|$worst|" ]]
        ((++rows))
    done < <(grep '^|.*× |' "$root/docs/performance.md")
    ((rows >= 10))
}

@test "the CPU's table" {
    needs python3 --version
    "$root/benchmarks/cpu_table.py" "$root"/results/cpu-{2,16}-cores.jsonl >table
    (($(wc -l <table) > 5))
    run -1 grep -vxFf "$root/docs/cpu.md" table
}

@test "the README's speed-ups are rows of performance.md" {
    grep '^|.*× |' "$root/README.md" >rows
    (($(wc -l <rows) >= 5))
    while read -r row; do
        echo "$row"
        grep -qF -- "$row" "$root/docs/performance.md"
    done <rows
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
