#!/usr/bin/env bats
# shellcheck disable=SC2154  # run sets $stderr
# storage_err, and the warnings of underflow.
load common

# within LOW HIGH: whether each number on standard input is.
within() {
    awk -v low="$1" -v high="$2" '{ for (i = 1; i <= NF; i++) if (!($i > low && $i < high)) exit 1 } END { if (!NF) exit 1 }'
}

@test "storage_err is the 2-norm of the error against the matrix as it was read" {
    # f16 holds 2049 as 2048, and bf16 too. |(1, 0)| / |(2049, 1024)| is 0.0004365615.
    column real 2049 1024 >a.mtx
    run -0 records a.mtx --backend=ref --x=ones --type=f64,f32,f16,bf16
    [[ $(fields type storage_err max_rel_err <<<"$output") == \
        "f64/null/0.0 f32/0.0/0.0 f16/0.0004365615/0.0 bf16/0.0004365615/0.0" ]]
}

@test "it counts the rounding of x too, and for SpMM is that of the first column" {
    column real 1 >a.mtx
    column real 2049 >x.mtx
    [[ $(records a.mtx --backend=ref --x=x.mtx --type=f16 | fields storage_err) == 0.0004880429 ]]
    printf '%s\n' '%%MatrixMarket matrix array real general' '1 2' 2049 1 >x.mtx
    column real 1 2 >a.mtx
    [[ $(records a.mtx --backend=ref --x=x.mtx --type=f16 --op=spmm --nrhs=2 --layout=row,col |
        fields storage_err) == 0.0004880429 ]]
}

@test "it is near each type's rounding unit, for every operation and order" {
    for options in --op=spmv "--trans=t --beta=0.1 --alpha=2" --op=spmm --op=spgemm --reorder=rcm; do
        for bounds in "f32 1e-8 3e-7" "c64 1e-8 3e-7" "f16 1e-4 6e-4" "bf16 1e-3 5e-3"; do
            read -r type low high <<<"$bounds"
            # shellcheck disable=SC2086  # several options
            records gen:uniform,rows=300,cols=300,degree=5 --backend=ref --type="$type" $options |
                fields storage_err | within "$low" "$high"
        done
    done
}

@test "it is the same whichever cases came before" {
    errors() {
        records gen:uniform,rows=300,cols=300,degree=5 --backend=ref --op=spmm "$@" |
            while read -r record; do fields type reorder storage_err <<<"$record"; done | sort -u
    }
    for type in f16 f64 c64 bf16; do
        for order in none rcm; do errors --type=$type --reorder=$order --nrhs=1; done
    done | sort >alone
    errors --type=f16,f64,c64,bf16 --reorder=none,rcm --nrhs=3,2 --layout=row,col | diff alone -
}

@test "the table shows it for narrow types only, and as inf where values overflow" {
    column real 1e6 1 >a.mtx
    run -0 "$SPBENCH" a.mtx --backend=ref --loops=3
    [[ $output != *"storage err"* ]]
    run -1 "$SPBENCH" a.mtx --backend=ref --loops=3 --type=f16
    [[ $output == *"storage err "*"verdict"*" inf unverified"* ]]
}

@test "underflow is warned of once for each input and type" {
    column real 1e-9 1e-6 1e-6 1 >a.mtx
    column real 1e-10 >x.mtx
    run -0 --separate-stderr records a.mtx --backend=ref --type=f32,f16 --index=32,64 --x=x.mtx
    remedy="; scale them, or use a wider type"
    [[ $stderr == "spbench: warning: a.mtx: 1 of 4 values are too small for f16, and became 0$remedy
spbench: warning: a.mtx: 2 of 4 values underflow f16, and lost digits$remedy
spbench: warning: x.mtx: 1 of 1 values are too small for f16, and became 0$remedy" ]]
    [[ $(fields storage_err <<<"${lines[-1]}") == 1.0 ]]
    run -0 --separate-stderr records gen:dense,n=300 --backend=ref --type=f16
    [[ -z $stderr ]]
}
