#!/usr/bin/env bats
# shellcheck disable=SC2154  # bats sets $stderr, and common.bash $data

load common

# [1 2i 0; 0 3 4]
wide() {
    printf '%s\n' '%%MatrixMarket matrix coordinate complex general' '2 3 4' \
        '1 1 1 0' '1 2 0 2' '2 2 3 0' '2 3 4 0' >wide.mtx
}

faulty() {
    "$SPBENCH_TESTS/faulty_products" gen:grid,n=9x8x2 --backend=faulty --loops=3 --output=json \
        --trans=t --alpha=2 "$@"
}

@test "transposes, in every cpu format" {
    wide
    for format in csr csc coo sell bsr tuned; do
        records wide.mtx --backend=cpu --format=$format --trans=t --x=ones --save-y=y.mtx
        [[ $(saved_values y.mtx) == "1 0 3 2 4 0" ]]
        records wide.mtx --backend=cpu --format=$format --trans=h --x=ones --save-y=y.mtx
        [[ $(saved_values y.mtx) == "1 0 3 -2 4 0" ]]
    done
}

@test "every kernel gets an explicit transpose, which is named and costs a conversion" {
    run -0 --separate-stderr records gen:dense,n=99 --backend=cpu --format=csr,csc --trans=h
    [[ $(fields format trans transpose <<<"$output") == \
        "csr/h/explicit csc/h/native csc/h/explicit" ]]
    [[ $(fields convert_us <<<"${lines[0]}") != 0.0 ]]
    run -0 --separate-stderr records gen:dense,n=99 --trans=t --output=table
    [[ $output == *"csr*"*"* multiplies by an explicit transpose"* ]]
}

@test "spmm reads x and saves y by columns, in either layout" {
    wide
    printf '%s\n' '%%MatrixMarket matrix array real general' '3 2' 1 2 3 4 5 6 >x.mtx
    for layout in row col; do
        for format in csr csc coo bsr; do
            records wide.mtx --op=spmm --nrhs=2 --layout=$layout --backend=cpu --format=$format \
                --x=x.mtx --save-y=y.mtx
            [[ $(saved_values y.mtx) == "1 4 18 0 4 10 39 0" ]]
        done
    done
}

@test "each nrhs and layout is a case, with its own count of products" {
    run -0 --separate-stderr records gen:dense,n=10 --op=spmm --nrhs=2,5 --layout=row,col --backend=ref
    [[ $(fields nrhs layout products <<<"$output") == "2/row/200 2/col/200 5/row/500 5/col/500" ]]
}

@test "spgemm takes the transpose as B where A is not square" {
    wide
    for backend in ref cpu; do
        run -0 --separate-stderr records wide.mtx --op=spgemm --backend=$backend --save-y=c.mtx
        [[ $(fields products c_nnz timing <<<"$output") == 6/4/stream ]]
        [[ $(saved_values c.mtx) == "1 1 -3 0 1 2 0 6 2 1 0 6 2 2 25 0" ]]
    done
}

@test "spgemm keeps an entry whose products cancel" {
    printf '%s\n' '%%MatrixMarket matrix array real general' '1 2' 1 1 >a.mtx
    printf '%s\n' '%%MatrixMarket matrix array real general' '2 1' 1 -1 >b.mtx
    records a.mtx --op=spgemm --b=b.mtx --save-y=c.mtx
    [[ $(saved_values c.mtx) == "1 1 0" ]]
}

@test "a complex B makes the default type complex" {
    wide
    run -0 --separate-stderr records gen:dense,n=2 --op=spgemm --b=wide.mtx
    [[ $(fields type b status <<<"$output") == c128/wide.mtx/ok ]]
    run -2 records gen:dense,n=2 --op=spgemm --b=wide.mtx --type=f64
    [[ $output == *"B is complex"* ]]
}

@test "a product that cannot fit needs 64 bits, and is a no_memory row" {
    run -4 --separate-stderr records gen:arrow,n=1000000,width=1 --op=spgemm
    [[ $(fields index status <<<"$output") == 64/no_memory ]]
}

@test "a B or sums that overflow the type are not blamed on a kernel" {
    printf '%s\n' '%%MatrixMarket matrix array real general' '1 1' 1e30 >big.mtx
    run -1 --separate-stderr records big.mtx --op=spgemm --type=f32
    [[ $(fields status reason <<<"$output") == "unverified/the sums overflow f32" ]]
    run -1 --separate-stderr records gen:dense,n=1 --op=spgemm --b=big.mtx --type=f16
    [[ $(fields status reason <<<"$output") == "unverified/B has values that are not finite" ]]
}

@test "a format that an operation lacks is an unsupported row" {
    run -0 --separate-stderr records gen:dense,n=9 --op=spgemm --backend=cpu --format=csr,coo
    [[ $(fields format status <<<"$output") == "csr/ok coo/unsupported" ]]
    [[ $output == *"cpu has no coo spgemm kernel"* ]]
}

@test "options that do not go with the operation are refused" {
    cp "$data/four_x.mtx" x.mtx
    while IFS='|' read -r options cause; do
        # shellcheck disable=SC2086  # several options
        run -2 records gen:dense,n=4 $options
        [[ $output == *"$cause"* ]]
    done <<END
--nrhs=2|--nrhs needs --op=spmm
--layout=col|--layout needs --op=spmm
--b=gen:dense,n=4|--b needs --op=spgemm
--op=spgemm --beta=1|--beta must be 0
--op=spgemm --x=ones|has no --x
--op=spgemm --b=gen:dense,n=5|B has 5 rows, but gen:dense,n=4 has 4 columns
--op=spmm --x=x.mtx|must be 4 x 8
END
}

@test "wrong SpMM kernels are caught" {
    for layout in row col; do
        run -0 faulty --op=spmm --layout=$layout --alg=sound
        for alg in ignores-trans ignores-alpha bends-a-value keeps-old-result other-layout \
            skips-a-column; do
            run -1 --separate-stderr faulty --op=spmm --layout=$layout --alg=$alg
            [[ $(fields status <<<"${lines[0]}") == wrong ]]
        done
    done
}

@test "an SpGEMM kernel may keep C's pattern, which its variant then says, but not C's values" {
    run -1 --separate-stderr faulty --op=spgemm --alg=keeps-pattern,keeps-values-too
    [[ $(fields variant status <<<"$output") == "keeps-pattern-values/ok keeps-values-too-values/wrong" ]]
}

@test "a right C does not vouch for the next kernel's" {
    run -1 --separate-stderr faulty --op=spgemm --alg=sound,bends-a-value
    [[ $(fields alg status <<<"$output") == "sound/ok bends-a-value/wrong" ]]
    run -1 --separate-stderr faulty --op=spgemm --alg=sound,unsorted
    [[ $(fields alg status <<<"$output") == "sound/ok unsorted/wrong" ]]
}

@test "the values alone are never compared with a whole product" {
    local cases=(--op=spgemm "--backend=ref,faulty" "--alg=sound,keeps-pattern")
    run -0 faulty "${cases[@]}" --output=table
    [[ $output == *"products: "[0-9].[0-9][0-9]" for each entry"*"speed-up "*"workspace"* ]]
    [[ $output == *"sound "*"x "*"Fastest: "*"timing, values only; "*"Fastest: "*"(keeps-pattern-values)"* ]]
    [[ ${output#*values only} != *"the ref loop"* ]]
    run -0 faulty "${cases[@]}" --format=fastest
    [[ ${#lines[@]} == 2 && ${lines[1]} == *keeps-pattern-values* ]]
}

@test "wrong SpGEMM kernels are caught, in values and in pattern" {
    run -0 faulty --op=spgemm --alg=sound
    while IFS='|' read -r alg cause; do
        run -1 --separate-stderr faulty --op=spgemm --alg="$alg"
        [[ $(fields status <<<"${lines[0]}") == wrong && $output == *"$cause"* ]]
    done <<END
ignores-trans|values are off
ignores-alpha|values are off
bends-a-value|"1 of
keeps-old-result|entries before row 1,
drops-an-entry|entries, not
moves-an-entry|entries before row 2,
unsorted|row 1 of C has column 2 in place of 1
END
}

@test "x from a pipe serves every type, and a wrong size is refused before any case runs" {
    run -0 records "$data/four.mtx" --x=- --type=f64,f32 --backend=ref <"$data/four_x.mtx"
    [[ $(fields type status <<<"$output") == "f64/ok f32/ok" ]]
    run -2 --separate-stderr records "$data/four.mtx" --x="$data/four_x.mtx" --op=spmm --nrhs=1,2
    [[ -z $output ]]
}

@test "values that underflow the type are counted in a warning" {
    printf '%%%%MatrixMarket matrix coordinate real general\n1 3 3\n1 1 1e-9\n1 2 0\n1 3 1\n' >a.mtx
    run -0 records a.mtx --type=f16,f32 --backend=ref
    [[ $output == *"1 of 3 values are too small for f16"* && $output != *"small for f32"* ]]
}

@test "two products whose B share only a name are different cases" {
    for degree in 1 3; do
        "$SPBENCH" convert gen:uniform,rows=4,cols=9,degree=$degree b.mtx
        records "$data/four.mtx" --op=spgemm --b=b.mtx --backend=ref >$degree.jsonl
    done
    run -1 "$SPBENCH" compare 1.jsonl 3.jsonl
    [[ $output == *"1 missing"* ]]
}

@test "--save-y never replaces the matrix" {
    cp "$data/four.mtx" a.mtx
    run -2 records a.mtx --save-y=./a.mtx
    cmp a.mtx "$data/four.mtx"
}

@test "the report says which back ends were given an explicit transpose" {
    needs python3 -c "import matplotlib"
    records "$data/four.mtx" --trans=t --format=csr,csc >r
    script report.py r --out=report.html
    grep -q "made beforehand: .*cpu csr, ref csr<" report.html
}
