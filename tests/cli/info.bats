#!/usr/bin/env bats
# shellcheck disable=SC2154  # common.bash sets $data
# The diagnosis, and the commands that info and the table give to paste.
load common

# entries FIELD SIZE ENTRY...
entries() {
    printf '%s\n' "%%MatrixMarket matrix coordinate $1 general" "$2 $2 $(($# - 2))" "${@:3}" >a.mtx
}

# finds MATRIX WORDS JSON
finds() {
    [[ $("$SPBENCH" info "$1" | xargs -d '\n' | tr -s ' ') == *"$2"* ]]
    [[ $("$SPBENCH" info "$1" --output=json) == *"$3"* ]]
}

advised() {
    "$SPBENCH" info "$@" | sed '1,/^Try next/d; /^  #/d'
}

@test "each symmetry is told from the values" {
    entries real 2 "1 1 5" "1 2 3" "2 1 3"
    finds a.mtx "values are symmetric, on a symmetric pattern" '"pattern":true,"pattern_share":1.0,"values":"symmetric","exact":true'
    entries real 2 "1 2 3" "2 1 -3"
    finds a.mtx "values are skew-symmetric" '"values":"skew-symmetric"'
    entries complex 2 "1 1 5 0" "1 2 3 1" "2 1 3 -1"
    finds a.mtx "values are hermitian" '"values":"hermitian"'
    entries complex 2 "1 1 0 5" "1 2 3 1" "2 1 -3 1"
    finds a.mtx "values are skew-hermitian" '"values":"skew-hermitian"'
    finds gen:uniform,rows=3,cols=4,degree=2 "the matrix is not square" '"symmetry":null'
}

@test "rounding noise is judged against the size of both rows" {
    entries real 3 "1 1 4" "2 2 4" "3 3 4" "1 2 1e-17" "2 1 -3e-17" "1 3 2e-16"
    finds a.mtx "symmetric to rounding, but some negligible entries" '"values":"symmetric","exact":false'
    entries real 2 "1 1 1e30" "2 2 4" "2 1 -1"
    finds a.mtx "none: 0% of the entries" '"values":"general"'
    entries real 2 "1 1 4e-20" "2 2 4e-20" "1 2 1e-20" "2 1 2e-20"
    finds a.mtx "100% of the values off the diagonal keep the matrix from being" '"values":"general"'
}

@test "what only comes near a symmetry is said to" {
    entries real 2 "1 2 0.3" "2 1 0.30000000000000004"
    finds a.mtx "symmetric to rounding" '"values":"symmetric","exact":false'
    entries real 3 "1 2 3" "2 1 3" "1 3 0"
    finds a.mtx "some stored zeros have no transposed entry" '"pattern":false'
    entries real 3 "1 2 3" "2 1 3" "1 3 4" "3 1 5"
    finds a.mtx "pattern is symmetric, but 50% of the values" '"values":"general","exact":false,"nearest":"symmetric","value_share":0.5'
    entries real 3 "1 2 3" "2 1 3" "1 3 4" "2 3 5"
    finds a.mtx "none: 50% of the entries off the diagonal have a transposed entry" '"pattern_share":0.5'
    entries real 3 "1 1 1" "1 2 3" "2 1 -3"
    finds a.mtx "skew-symmetric but for the diagonal" '"values":"general"'
}

@test "blocks are found, aligned or not" {
    finds gen:grid,n=9x9x1,dof=3 "3 x 3, aligned: BSR's fill is 1.00" '"blocks":{"size":3,"aligned":true,"fill":1.0}'
    [[ $(advised gen:grid,n=9x9x1,dof=3) == *"--format=bsr,tuned --block=3"* ]]
    "$SPBENCH" convert gen:grid,n=9x9x1,dof=3 - | awk 'NR > 1 { $1++; $2++ } 1' >a.mtx
    finds a.mtx "not aligned: 100% of the entries are in runs of rows with equal columns, most often of 3 rows" '"size":3,"aligned":false'
    finds gen:grid,n=9x9x1 "Blocks none: 0% of the entries" '"size":1,"aligned":false'
}

@test "rows are even, uneven or skewed" {
    finds gen:grid,n=30x30x1 "even: the row lengths' standard deviation is 7.2% of their mean (up to 25% counts as even)" '"verdict":"even"'
    finds gen:arrow,n=40,width=1 "uneven: the row lengths' standard deviation is 116.1% of" '"verdict":"uneven"'
    finds gen:arrow,n=1000,width=1 "skewed: the longest row is 200.2 times the mean (over 32 counts as skewed)" '"imbalance":200.2403,"verdict":"skewed"'
}

@test "reordering is advised only where it makes the reads of x local" {
    awk 'BEGIN { n = 70001; print "%%MatrixMarket matrix coordinate pattern general"; print n, n, n - 1
        for (i = 1; i < n; i++) print i * i % n * i % n + 1, (i - 1) * (i - 1) % n * (i - 1) % n + 1 }' >a.mtx
    finds a.mtx "after reordering, only 12.5%" '"verdict":"scattered"'
    [[ $(advised a.mtx) == *--reorder=none,rcm* ]]
    finds gen:uniform,rows=70000,cols=70000,degree=5 "after reordering, still" '"verdict":"scattered"'
    [[ $(advised gen:uniform,rows=70000,cols=70000,degree=5) != *--reorder* ]]
    finds gen:uniform,rows=100,cols=30000,degree=9 "x takes 240 kB (up to 524 kB counts as cached)" '"misses_after_rcm":null,"verdict":"cached"'
    finds gen:dense,n=64 "local: 0.2% of them load a new cache line" '"misses":0.001953125'
}

@test "values are counted, and set against each type" {
    entries real 3 "1 1 1e5" "1 2 1e-9" "1 3 1e-6" "2 1 0.5" "2 2 0.5" "2 3 0" "3 3 nan"
    finds a.mtx "6 distinct, of magnitudes from 1e-09 to 1e+05, 1 stored as 0, 1 not finite" \
        '"values":{"distinct":6,"smallest":1e-9,"largest":100000.0,"zeros":1,"not_finite":1}'
    finds a.mtx "In f32 2 rounded, all within range In f16 3 rounded, 1 too large, 1 lost to 0, 1 subnormal" \
        '{"type":"f16","rounded":3,"overflowing":1,"vanishing":1,"subnormal":1}'
    finds gen:dense,n=256 "Values 65,536 distinct" '"distinct":65536'
    finds gen:dense,n=257 "Values over 65,536 distinct" '"distinct":null'
    [[ $(advised gen:dense,n=30) != *packed* ]]
    "$SPBENCH" convert gen:dense,n=30 - | awk 'NR > 2 { $3 = $1 % 2 ? 1e5 : 0.1 } 1' >a.mtx
    [[ $(advised a.mtx) == *--format=tuned,packed*--type=f64,f32,bf16 ]]
}

@test "the JSON is one sound object, also of empty matrices" {
    needs python3 --version
    for name in zero_size no_entries nan_inf hermitian near_double_max; do
        "$SPBENCH" info "$data/../reader-cases/$name.mtx" >/dev/null
        "$SPBENCH" info "$data/../reader-cases/$name.mtx" --output=json --type=f64,f16
    done >all
    python3 -c 'import json, sys; assert [len(json.loads(line)["formats"]) for line in sys.stdin] == [38] * 5' <all
    for name in $(grep -oE '"[a-z_]+":' all | tr -d '":' | sort -u); do
        grep -q "\`$name\`" "$data/../../docs/info.md"
    done
    run -2 "$SPBENCH" info gen:dense,n=2 --output=csv
    [[ $output == *"info writes only table or json" ]]
}

@test "advice can be pasted, whatever the file is called" {
    # shellcheck disable=SC2016  # these are file names
    for name in 'a b;touch x' '$(touch x)`touch x`' "it's!" $'line\nbreak\033[2J\\\'' $'\xff' -dash list '~' '*'; do
        cp -- "$data/four.mtx" "$name"
        advised --seed=1 --block=2 -- "$name" >commands
        [[ $(wc -l <commands) == 2 ]]
        run ! env LC_ALL=C grep -q '[^ -~]' commands
        run -0 bash -c "$(head -n 1 commands) --loops=1 --backend=ref --output=json"
        [[ $output == *'"nnz":9,'* && ! -e x ]]
    done
}

@test "advice keeps the options that say how to read the matrix" {
    printf '1 2\n2 3\n' >graph.dat
    advised graph.dat --from=edges --base=1 --undirected --tile=2 --seed=7 >commands
    while read -r command; do
        [[ $(bash -c "$command --loops=1 --backend=ref --output=json" | fields rows nnz seed) == 6/8/7 ]]
    done <commands
    [[ -s commands ]]
}
