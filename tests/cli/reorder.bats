#!/usr/bin/env bats
# shellcheck disable=SC2154  # common.bash sets $data, and run sets $stderr
load common

# integers ROWS COLS SEED: unsymmetric, with empty rows, and with sums that are exact in any order.
integers() {
    "$SPBENCH" convert "gen:uniform,rows=$1,cols=$2,degree=3" --seed="$3" - |
        awk 'NR > 2 && $1 % 9 { entry[++n] = $1 " " $2 " " int(9 * $3) } NR == 1 { print } NR == 2 { size = $1 " " $2 }
             END { print size, n; for (i = 1; i <= n; i++) print entry[i] }'
}

same_result_in_both_orders() {
    records "$@" --save-y=none.mtx >/dev/null
    records "$@" --save-y=rcm.mtx --reorder=rcm >/dev/null
    cmp none.mtx rcm.mtx
    records "$@" --save-y=colors.mtx --reorder=multicolor >/dev/null
    cmp none.mtx colors.mtx
    records "$@" --save-y=both.mtx --reorder=rcm,multicolor,none >/dev/null
    cmp none.mtx both.mtx
}

@test "each order has its own cases, of one matrix" {
    run -0 --separate-stderr records gen:grid,n=40x3x1 --reorder=none,rcm --backend=ref,cpu --format=csr
    [[ $(fields reorder backend half_bandwidth status <<<"$output") == \
        "none/ref/40/ok none/cpu/40/ok rcm/ref/3/ok rcm/cpu/3/ok" ]]
    [[ $(fields reorder_us <<<"$output") =~ ^null\ [0-9.]+$ ]]
    [[ $(fields fingerprint nnz longest_row row_deviation <<<"$output") =~ ^[0-9a-f]+/514/5/0.5193[0-9]*$ ]]
}

@test "--save-y is in the user's order, for every operation" {
    integers 50 50 1 >a.mtx
    integers 50 1 2 >x.mtx
    integers 50 1 3 >y.mtx
    integers 50 4 4 >b.mtx
    for trans in n t; do
        same_result_in_both_orders a.mtx --backend=cpu --trans=$trans --x=x.mtx --y=y.mtx --beta=2
        same_result_in_both_orders a.mtx --backend=ref --trans=$trans --op=spgemm
        same_result_in_both_orders a.mtx --backend=ref --trans=$trans --op=spgemm --b=b.mtx
    done
    for layout in row col; do
        same_result_in_both_orders a.mtx --backend=ref --op=spmm --nrhs=4 --layout=$layout --x=b.mtx --type=f16
    done
}

@test "a random x is the same in each order" {
    printf '%s\n' '%%MatrixMarket matrix coordinate real general' '4 4 4' '1 3 2' '2 1 3' '3 4 5' '4 2 7' >a.mtx
    same_result_in_both_orders a.mtx --backend=ref
}

@test "a matrix that is not square is refused before any case runs" {
    run -2 --separate-stderr records gen:uniform,rows=5,cols=7,degree=2 --reorder=none,rcm --backend=ref
    [[ -z $output && $stderr == *"--reorder=rcm needs a square matrix, and this is 5 x 7" ]]
    run -2 "$SPBENCH" convert gen:uniform,rows=5,cols=7,degree=2 out.mtx --reorder=rcm --save-permutation=p.mtx
    [[ $output == *"needs a square matrix"* && ! -e out.mtx && ! -e p.mtx ]]
}

@test "matrices without rows or entries can be reordered" {
    for size in "0 0 0" "3 3 0" "1 1 0"; do
        printf '%s\n' '%%MatrixMarket matrix coordinate real general' "$size" >a.mtx
        run -0 "$SPBENCH" convert a.mtx out.mtx --reorder=rcm --save-permutation=p.mtx
        run -0 records a.mtx --reorder=rcm,multicolor --backend=ref --save-y=y.mtx
    done
}

@test "the table says what reordering costs and gains" {
    run -0 "$SPBENCH" gen:grid,n=40x3x1 --reorder=none,rcm --backend=ref --loops=3
    [[ $output == *"Reorder rcm in "*"is 3 from the diagonal, and was 40"* ]]
    [[ $output == *"warm timing, rcm order; "*"Reordering takes "*" pays off"*"To run it again: "* ]]
}

@test "older records match those of the given order only" {
    records "$data/four.mtx" --backend=ref | sed 's/,"reorder".*/}/' >old
    records "$data/four.mtx" --backend=ref --reorder=none,rcm >new
    run "$SPBENCH" compare old new
    [[ $output == *" 0 missing, "*" 1 new"* ]]
    tail -n 1 new >rcm
    run -1 "$SPBENCH" compare old rcm
    [[ $output == *" 1 missing, "* ]]
}

@test "convert hands over the matrix and the permutation that made it" {
    integers 50 50 1 >a.mtx
    "$SPBENCH" convert a.mtx b.mtx --reorder=rcm --save-permutation=p.mtx
    [[ $(head -n 2 p.mtx) == $'%%MatrixMarket matrix array integer general\n50 1' ]]
    [[ $(tail -n +3 p.mtx | sort -n) == "$(seq 50)" ]]
    run ! cmp -s <(tail -n +3 p.mtx) <(seq 50)
    diff <(tail -n +3 a.mtx | sort) \
        <(awk 'FNR < 3 { next } NR == FNR { old[FNR - 2] = $1; next } { print old[$1], old[$2], $3 }' p.mtx b.mtx | sort)
    "$SPBENCH" convert a.mtx - --reorder=rcm | cmp - b.mtx
    "$SPBENCH" convert - c.npz --reorder=rcm --save-permutation=- <a.mtx | cmp - p.mtx
}

@test "a multicolour order of a grid is red, then black" {
    "$SPBENCH" convert gen:grid,n=3x3x1 b.mtx --reorder=multicolor --save-permutation=p.mtx
    [[ $(tail -n +3 p.mtx | paste -sd ' ') == "1 3 5 7 9 2 4 6 8" ]]
}

@test "convert refuses a permutation that it cannot keep apart or write, and changes nothing" {
    cp "$data/four.mtx" a.mtx
    echo old >out.mtx
    ln -s a.mtx link.mtx
    refused() {
        run "$1" "$SPBENCH" convert a.mtx "${@:3}"
        [[ $output == *"$2"* ]]
    }
    refused -2 "needs --reorder=rcm" out.mtx --save-permutation=p.mtx
    refused -2 "takes one order" out.mtx --reorder=none,rcm
    refused -2 "a file of its own" out.mtx --reorder=rcm --save-permutation=link.mtx
    refused -2 "a file of its own" new.mtx --reorder=rcm --save-permutation=../work/new.mtx
    refused -2 "a file of its own" - --reorder=rcm --save-permutation=-
    refused -2 "written as Matrix Market" out.mtx --reorder=rcm --save-permutation=p.npz
    refused -4 "absent/p.mtx: cannot write" out.mtx --reorder=rcm --save-permutation=absent/p.mtx
    refused -4 "No space left" out.mtx --reorder=rcm --save-permutation=/dev/full
    refused -4 "No space left" /dev/full --reorder=rcm --save-permutation=out.mtx
    [[ $(<out.mtx) == old && $(find . -mindepth 1 | wc -l) == 3 ]]
    cmp a.mtx "$data/four.mtx"
}

@test "the comparison with SciPy runs, and finds the narrowest band of a grid" {
    needs python3 -c "import scipy"
    run -0 "$BATS_TEST_DIRNAME/../../benchmarks/rcm.py" --spbench="$SPBENCH" --repeats=1 gen:grid,n=40x3x1 \
        gen:uniform,rows=5,cols=7,degree=2
    [[ $output == *'"given_bandwidth": 40, "spbench_bandwidth": 3,'*"on 1 matrices"* ]]
}
