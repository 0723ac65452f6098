#!/usr/bin/env bats
# shellcheck disable=SC2154  # run sets $stderr
# --storage rounds only A's values.
load common

@test "only A is rounded, the check is against that, and storage_err shows the cost" {
    column real 2049 >a.mtx
    column real 2049 >x.mtx
    run -0 records a.mtx --backend=ref --x=x.mtx --storage=f64,f32,f16
    [[ $(fields type storage storage_used storage_err max_rel_err <<<"$output") == \
        "f64/f64/f64/null/0.0 f64/f32/f32/0.0/0.0 f64/f16/f16/0.0004880429/0.0" ]]
    records a.mtx --backend=cpu --x=x.mtx --storage=bf16 --save-y=y.mtx
    [[ $(tail -n 1 y.mtx) == $((2048 * 2049)) ]]
}

@test "each kernel says in which type it read the values, and its bytes agree" {
    run -0 records gen:dense,n=40 --op=spmm --method='ref csr,cpu coo,cpu bsr 40 portable' --storage=f32,f16
    [[ $(fields storage_used bytes <<<"$output") == \
        "f32/12964 f32/19200 f64/12812 f16/9764 f16/16000 f64/12812" ]]
    records gen:dense,n=40 --method='cpu csr,cpu tuned' --threads=1 --storage=f64,bf16 | fields bytes >sizes
    read -r csr tuned narrow_csr narrow_tuned <sizes
    ((csr - narrow_csr == 6 * 1600 && tuned - narrow_tuned == 6 * 1600))
}

@test "a plug-in that claims no storage gets the rounded values in the type" {
    column real 2049 >a.mtx
    run -0 records a.mtx --plugin="$SPBENCH_TESTS/plugin_sample.so" --backend=sample --storage=f16 --x=ones
    [[ $(grep '"sample"' <<<"$output" | fields status storage_used storage_err) == ok/f64/0.0004880429 ]]
    run -0 records a.mtx --plugin="$SPBENCH_TESTS/plugin_sample.so" --backend=sample --storage=f16 --output=table
    [[ $output == *"first in f64"*'"in f64" has no f16 form'* ]]
}

@test "a plug-in that claims a storage gets the narrow values, and check tries them" {
    options=(--plugin="$SPBENCH_TESTS/plugin_sample.so" --backend=sample)
    PLUGIN_FAULT=stores-f32 run -0 records gen:dense,n=9 "${options[@]}" --storage=f32,f16
    [[ $(grep '"sample"' <<<"$output" | fields status storage_used) == "ok/f32 ok/f64" ]]
    PLUGIN_FAULT=misreads-f32 run -1 "$SPBENCH" check "${options[@]}" --alg=first
    [[ $output == *"storage=f32"* ]]
}

@test "values that overflow the storage are not verified, and those that vanish are warned of" {
    column real 1e6 1e-9 >a.mtx
    run -1 --separate-stderr records a.mtx --backend=ref --storage=f16
    [[ $output == *'"unverified"'*"values up to 1e+06, which overflow --storage=f16"* ]]
    [[ $stderr == *"1 of 2 values are too small for f16"* ]]
}

@test "a storage goes with the types that are no narrower, and only with SpMV and SpMM" {
    [[ $(records gen:dense,n=4 --backend=ref --type=f64,f32,c128 --storage=f64,f32 | fields type storage) == \
        "f64/f64 f64/f32 f32/f32 c128/c128 c128/c64" ]]
    for options in "--type=f32 --storage=f64" "--type=f16 --storage=bf16" "--type=c64 --storage=f16" \
        "--op=spgemm --storage=f32"; do
        # shellcheck disable=SC2086  # several options
        run -2 records gen:dense,n=4 $options
        [[ $output == *--storage* ]]
    done
    run -0 records gen:dense,n=4 --backend=ref --type=f32 --storage=f64,f16
    [[ $output == *"--storage=f64 did not run"* ]]
}

@test "a list of storages or types ends with one summary" {
    run -0 records gen:dense,n=40 --backend=ref --output=table --type=f64,f32 --storage=f64,f32,f16
    [[ $output == *"f64, f16 storage, 32-bit"*"--storage=f16"* ]]
    [[ $(sed -n '/^Precisions/,$p' <<<"$output" | awk 'NR > 2 { print $1 "/" $2 }' | xargs) == \
        "f64/f64 f64/f32 f64/f16 f32/f32 f32/f16" ]]
    [[ ${lines[-5]} == *" 1.00x "*- && ${lines[-3]} == *x*e-04 ]]
    run -0 records gen:dense,n=40 --backend=ref --output=table --storage=f16
    [[ $output != *Precisions* ]]
}

@test "another storage is another case, and a record without one has its type" {
    records gen:dense,n=4 --backend=ref --type=f32 >full
    sed -E 's/,"storage(_used)?":"f32"//g' full >old
    records gen:dense,n=4 --backend=ref --type=f32 --storage=f16 >narrow
    run -0 "$SPBENCH" compare old full --threshold=1000000
    run -1 "$SPBENCH" compare old narrow
    [[ $output == *" 1 missing"*" 1 new" ]]
    needs python3 -c "import matplotlib"
    records gen:dense,n=4 --backend=cpu --format=bsr --type=f32 --storage=f16 >>narrow
    script report.py old full narrow --out=report.html
    [[ $(grep -o '<h2>spmv[^,]*' report.html | xargs) == "<h2>spmv f32 warm <h2>spmv f32 warm storage=f16" ]]
    grep -q 'Gain over the first.*<td>f32</td><td>f32</td>.*>1.00<' report.html
    grep -q '<td>f32</td><td>f16</td>.*e-04<' report.html
    grep -q "Reads the rounded values in f32 on some or all matrices: cpu bsr" report.html
}

@test "list shows the storages that each kernel reads" {
    "$SPBENCH" list | awk '$1 == "ref" { print $2, $NF }' >listed
    [[ $(xargs <listed) == "spmv f32,f16,bf16 spmm f32,f16,bf16 spgemm - spsv -" ]]
}
