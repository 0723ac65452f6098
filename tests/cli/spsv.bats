#!/usr/bin/env bats
# shellcheck disable=SC2154  # bats sets $stderr

load common

SOUND=in_order,positives_first,inverts_pivots,scales_last

# matrix FIELD SIZE ENTRY...
matrix() {
    printf '%s\n' "%%MatrixMarket matrix coordinate $1 general" "$2 $2 $(($# - 2))" "${@:3}" >a.mtx
}

solution() {
    records a.mtx --op=spsv --x=ones --save-y=y.mtx "$@" >/dev/null
    saved_values y.mtx | sed 's/-0\( \|$\)/0\1/g'
}

# statuses MATRIX ALGS [OPTION]...: the distinct ones.
statuses() {
    records "$1" --op=spsv --plugin="$SPBENCH_TESTS/plugin_solves.so" --backend=solves --alg="$2" \
        --type=f32 --loops=1 "${@:3}" 2>/dev/null | tee out | fields status
}

@test "each triangle, diagonal and transpose gives the solution that it defines" {
    matrix real 2 '1 1 2' '1 2 -1' '2 1 3' '2 2 4'
    [[ $(solution) == "0.5 -0.125" ]]
    [[ $(solution --alpha=8 --type=f32 --index=64) == "4 -1" ]]
    [[ $(solution --triangle=upper) == "0.625 0.25" ]]
    [[ $(solution --trans=t) == "0.125 0.25" ]]
    [[ $(solution --diagonal=unit) == "1 -2" ]]
    [[ $(solution --diagonal=dominant) == "1 -0.5" ]]
    [[ $(solution --diagonal=dominant --trans=t) == "-0.5 1" ]]
    matrix complex 2 '1 1 1 0' '2 1 0 1' '2 2 0 2'
    [[ $(solution --trans=t) == "0.5 0 0 -0.5" ]]
    [[ $(solution --trans=h --type=c64) == "0.5 0 0 0.5" ]]
}

@test "a zero or missing pivot is refused with its row and the options that help" {
    matrix real 3 '1 1 2' '2 1 3' '2 2 0' '3 1 1'
    run -2 records a.mtx --op=spsv
    [[ $output == *"pivot of row 2 is 0"*"--diagonal=unit or --diagonal=dominant"* ]]
    matrix real 3 '1 1 2' '2 2 1' '3 1 1'
    run -2 records a.mtx --op=spsv --triangle=upper --reorder=rcm
    [[ $output == *"pivot of row 3 is missing"* ]]
    [[ $(solution --diagonal=unit) == "1 1 0" ]]
}

@test "what does not go with a solve is refused" {
    while IFS='|' read -r options cause; do
        # shellcheck disable=SC2086  # several options
        run -2 records $options
        [[ $output == *"$cause"* ]]
    done <<END
gen:uniform,rows=3,cols=4,degree=2 --op=spsv|needs a square matrix, and this is 3 x 4
gen:dense,n=4 --triangle=lower|--triangle needs --op=spsv
gen:dense,n=4 --op=spmm --diagonal=unit|--diagonal needs --op=spsv
gen:dense,n=4 --op=spsv --triangle=left|lower, upper
gen:dense,n=4 --op=spsv --beta=1|--beta must be 0
gen:dense,n=4 --op=spsv --y=ones|has no --y
gen:dense,n=4 --op=spsv --type=f16|does not take --type=f16
gen:dense,n=4 --op=spsv --reorder=none,rcm --save-y=y.mtx|needs one --reorder
END
}

@test "the record counts the triangle, and the table names it" {
    run -0 --separate-stderr records gen:dense,n=10 --op=spsv --triangle=upper
    [[ $(fields triangle diagonal nnz products fill y <<<"$output") == upper/stored/100/55/1.0/null ]]
    run -0 records gen:dense,n=10 --op=spsv --diagonal=unit --trans=t --output=table
    [[ $output == *"T^T y = alpha x, where T is A's lower triangle with a unit diagonal"* ]]
    [[ $output == *"To run it again: "*" --triangle=lower --diagonal=unit"*"plan: --op=spsv"* ]]
}

@test "the record, the table and info count the levels of each order" {
    run -0 --separate-stderr records gen:grid,n=9x8x2 --op=spsv --diagonal=unit --backend=ref --reorder=none,multicolor
    [[ $(fields reorder levels <<<"$output") == "none/17 multicolor/2" ]]
    run -0 records gen:grid,n=9x8x2 --op=spsv --diagonal=unit --reorder=none,rcm,multicolor --output=table
    [[ $output == *"Reorder rcm"*"Reorder multicolor"*"17 levels"*"multicolor order, 2 levels"*"solver's iterations"* ]]
    matrix real 3 '1 2 1' '2 3 1' '3 1 1'
    [[ $(records a.mtx --op=spsv --diagonal=unit --triangle=upper --trans=t | fields levels) == 3 ]]
    run -0 "$SPBENCH" info a.mtx
    [[ $output == *"2 in the lower triangle, 3 in the upper"* ]]
    [[ $("$SPBENCH" info a.mtx --output=json | fields lower_levels upper_levels) == 2/3 ]]
    [[ $(records a.mtx | fields levels) == null ]]
}

@test "another triangle or diagonal is another case" {
    records gen:dense,n=4 --op=spsv --backend=ref >usual
    for option in --triangle=upper --diagonal=unit; do
        records gen:dense,n=4 --op=spsv --backend=ref $option >other
        run -1 "$SPBENCH" compare usual other
        [[ $output == *"1 missing"*"1 new"* ]]
    done
}

@test "sound solves are ok, however ill-conditioned the triangle" {
    for triangle in lower upper; do
        [[ $(statuses gen:dense,n=60 $SOUND --triangle=$triangle --alpha=0.3) == ok ]]
    done
}

@test "faulty solves are wrong, also where x or alpha would hide that" {
    faulty=ignores_alpha,ignores_pivots,always_forward,writes_zeros,writes_infinity
    for options in --alpha=3 --alpha=0 --alpha=1e-44 "--alpha=3 --x=zeros"; do
        # shellcheck disable=SC2086  # several options
        [[ $(statuses gen:grid,n=9x8x2 $faulty --triangle=upper --diagonal=dominant $options) == wrong ]]
        # shellcheck disable=SC2086
        [[ $(statuses gen:grid,n=9x8x2 $SOUND --triangle=upper --diagonal=dominant $options) == ok ]]
    done
}

@test "a lost entry of a long row is never ok" {
    for n in 2000 1000000; do
        options=(--triangle=upper --diagonal=dominant)
        [[ $(statuses gen:arrow,n=$n,width=1 $SOUND "${options[@]}") == ok ]]
        [[ $(statuses gen:arrow,n=$n,width=1 drops_an_entry "${options[@]}") == wrong ]]
    done
    grep -q "with values of 1 and -1, row 1 is" out
    [[ $(statuses gen:arrow,n=100000,width=1 drops_an_entry --trans=t --diagonal=unit) == wrong ]]
}

@test "an overflow is unverified, even if only rounding errors lead to it" {
    matrix real 3 '1 1 1' '2 1 1e30' '2 2 1' '3 2 1e30' '3 3 1'
    [[ $(statuses a.mtx $SOUND) == unverified ]]
    grep -q "the solution overflows f32 in row 3" out
    # Row 2 is 1 - 41 (1 / 41), which is 0 but for rounding.
    matrix real 3 '1 1 41' '2 1 41' '2 2 1e-25' '3 2 1e25' '3 3 1'
    [[ $(statuses a.mtx in_order --x=ones) == unverified ]]
    matrix real 1 '1 1 1e-60'
    [[ $(statuses a.mtx $SOUND) == unverified ]]
}

@test "check passes the sound solves, and fails each faulty one" {
    run -1 "$SPBENCH" check --plugin="$SPBENCH_TESTS/plugin_solves.so"
    [[ $(awk '$5 == "ok" { print $4 }' <<<"$output" | paste -sd ,) == "$SOUND" ]]
    [[ $output == *"7 of 11 kernels failed"* && $output == *"the infinity did not reach row"* ]]
}

@test "the suite's records give the summary its table, and the report its sections" {
    needs python3 -c "import scipy, matplotlib"
    root=$BATS_TEST_DIRNAME/../..
    python3 -B "$root/benchmarks/applications/products.py" p --shrink=100 hpcg
    MAKEFLAGS='' make -sC "$root" spsv-suite NVCC= BUILD="$PWD/b" RESULTS="$PWD/r" PRODUCTS="$PWD/p" ONLY=hpcg \
        SPSV_PARTS="lower upper" OPTIONS="--backend=ref,cpu --loops=1"
    run -0 script speed_summary.py r --spsv=multicolor --backend=cpu --rival=ref
    [[ ${lines[0]} == *"Upper over lower |" && ${lines[2]} == '| '?hpcg?' | 8 | '* ]]
    script report.py r --out=report.html --tables=t
    grep -q "solves of the same method" report.html
    grep -q ">Levels<" report.html
    [[ $(head -n 1 t/cases.csv) == *,levels,* ]]
}
