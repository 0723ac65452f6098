#!/usr/bin/env bats
# shellcheck disable=SC2154  # bats sets $stderr

load common

# verdicts MATRIX ALGS [OPTION]...
verdicts() {
    records "$1" --plugin="$SPBENCH_TESTS/plugin_long_rows.so" --backend=single --alg="$2" \
        --type=f32 --loops=1 "${@:3}" 2>/dev/null | tee out | fields alg status
}

# one_row LENGTH EXPRESSION: a matrix whose values awk computes from the column j.
one_row() {
    awk -v n="$1" "BEGIN {
        srand(1); print \"%%MatrixMarket matrix coordinate real general\"; print 1, n, n
        for (j = 1; j <= n; j++) print 1, j, $2 }" >row.mtx
}

@test "a lost entry of the median size is found in a row of any length, in f32 and f16" {
    for n in 2000 5000 100000; do
        for type in f32 f16; do
            [[ $(verdicts gen:arrow,n=$n,width=1 in_order,drops_an_entry --type=$type --seed=$n) == \
                "in_order/ok drops_an_entry/wrong" ]]
        done
    done
    grep -q "it is wrong in another product.* row 1 is off" out
    [[ $(verdicts gen:uniform,rows=1,cols=1000000,degree=1000000 in_order,drops_an_entry) == \
        "in_order/ok drops_an_entry/wrong" ]]
}

@test "the worst order of summing is sound, and hides no lost entry" {
    [[ $(verdicts gen:uniform,rows=2,cols=200000,degree=150000 positives_first,drops_and_sorts) == \
        "positives_first/ok drops_and_sorts/wrong" ]]
}

@test "large entries do not hide the loss of a small one" {
    for values in "(j % 1000 ? rand() : 1e12)" "10 ^ (24 * rand() - 12)" "1e-41 * (j + 1000)"; do
        one_row 20000 "$values"
        [[ $(verdicts row.mtx in_order,positives_first,drops_an_entry) == \
            "in_order/ok positives_first/ok drops_an_entry/"@(wrong|unverified) ]]
    done
}

@test "a lost entry is found in SpMM and SpGEMM, and with a beta" {
    matrix=gen:uniform,rows=3,cols=30000,degree=30000
    for options in "--op=spmm --nrhs=2,20" "--op=spmm --type=f16" --beta=1e9 \
        "--op=spgemm --b=gen:uniform,rows=30000,cols=1,degree=1"; do
        # shellcheck disable=SC2086  # The options are several words.
        verdicts $matrix in_order,positives_first,drops_an_entry $options >statuses
        [[ $(xargs -n 1 <statuses | sort -u | xargs) == \
            "drops_an_entry/wrong in_order/ok positives_first/ok" ]]
    done
}

@test "an alpha that is tiny or 0 hides nothing" {
    for alpha in 0 1e-44; do
        [[ $(verdicts gen:grid,n=9x8x2 in_order,writes_zeros,negates --alpha=$alpha) == \
            "in_order/ok writes_zeros/wrong negates/wrong" ]]
        [[ $(verdicts gen:dense,n=9 in_order,writes_zeros --alpha=$alpha --op=spgemm \
            --b=gen:uniform,rows=9,cols=1,degree=1) == "in_order/ok writes_zeros/wrong" ]]
    done
}

@test "a result near underflow hides nothing, though the entries and alpha are ordinary numbers" {
    one_row 27 "1e-13 * (1 + rand())"
    [[ $(verdicts row.mtx in_order,writes_zeros,negates --alpha=1e-26) == \
        "in_order/ok writes_zeros/wrong negates/wrong" ]]
}

@test "plain vectors hide nothing" {
    for x in ones zeros; do
        [[ $(verdicts gen:grid,n=9x8x2 in_order,ignores_columns --x=$x) == \
            "in_order/ok ignores_columns/wrong" ]]
    done
    [[ $(verdicts gen:grid,n=9x8x2 in_order,ignores_beta --y=zeros --beta=2) == \
        "in_order/ok ignores_beta/wrong" ]]
}

@test "a kernel that writes zeros is never ok on a matrix of subnormals" {
    one_row 5 1e-43
    [[ $(verdicts row.mtx in_order,writes_zeros) == "in_order/ok writes_zeros/unverified" ]]
    grep -q "underflow could hide a lost entry of row 1" out
}

@test "a kernel that folds alpha in is prepared again for a probe with another alpha" {
    run -0 records gen:grid,n=9x8x2 --plugin="$SPBENCH_TESTS/plugin_mistakes.so" --backend=mistakes \
        --alg=folds_alpha_in --alpha=0
}

@test "an alpha or beta that rounds to 0 is refused" {
    run -2 records gen:grid,n=9x8x2 --type=f64,f32 --alpha=1e-50
    [[ $output == *"--alpha is too small for f32"* ]]
    run -2 records gen:grid,n=9x8x2 --type=c64 --beta=1e-50i
}

@test "a sound kernel is not wrong where alpha times x overflows or underflows" {
    printf '%%%%MatrixMarket matrix array real general\n1 1\n%s\n' 1e30 >large.mtx
    printf '%%%%MatrixMarket matrix array real general\n1 1\n%s\n' 1e-30 >small.mtx
    [[ $(verdicts small.mtx scales_x_first --x=large.mtx --alpha=1e30) == scales_x_first/unverified ]]
    [[ $(verdicts large.mtx scales_x_first --x=small.mtx --alpha=1e-30) == scales_x_first/ok ]]
}

@test "spbench's own kernels pass on long rows" {
    run -0 records gen:arrow,n=30000,width=2 --format=all --block=2 --type=f32,f16,bf16,c64 --loops=1
    run -0 records gen:arrow,n=30000,width=1 --op=spmm --nrhs=3 --layout=col --type=f32 --trans=t
}

@test "y stays made of ordinary numbers while it is timed, for any beta" {
    for beta in 0.9 -0.1 1.5 -4; do
        [[ $(verdicts gen:rmat,scale=5,degree=1 refuses_extremes --beta=$beta --loops=2000 \
            --timing=warm,stream) == refuses_extremes/ok ]]
    done
}

@test "check blames alpha and beta only if the same data passes without them" {
    run -1 "$SPBENCH" check --plugin="$SPBENCH_TESTS/plugin_mistakes.so" --alg=rounds_a
    [[ $output == *"random values"* && $output != *"it is right with alpha = 1"* ]]
}

@test "a product that cannot fit is refused before all of it is counted" {
    [[ -z $SPBENCH_SANITIZED ]] || skip "ASan needs its address space"
    ulimit -v 1000000
    run -4 records gen:uniform,rows=40000,cols=40000,degree=250 --op=spgemm --backend=ref
    # Its 1.26 billion entries would be named if all had been counted.
    [[ $output =~ C\ has\ at\ least\ [0-9]{1,2},[0-9]{3},[0-9]{3}\ entries ]]
}
