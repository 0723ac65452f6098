#!/usr/bin/env bats
# shellcheck disable=SC2154  # bats sets $stderr, and common.bash $data

load common

@test "CSV and JSON have the same fields in the same order" {
    json=$(records gen:dense,n=4 --backend=ref | grep -o '[{,]"[a-z_]*":' | tr -d '{,":' | xargs)
    csv=$(records gen:dense,n=4 --backend=ref --output=csv | head -n 1 | tr , ' ')
    [[ $json == "$csv" && $json == "schema matrix tile rows cols nnz fingerprint op backend "* ]]
}

@test "CSV has one heading for all matrices, and null for what is missing" {
    run -0 records "$data/three.mtx" "$data/four.mtx" --backend=ref --output=csv
    [[ ${#lines[@]} == 3 && ${lines[2]} == *,spmv,ref,csr,default,null,null,f64,32,* ]]
}

@test "GFlop/s and GB/s follow from the time" {
    run -0 records gen:dense,n=10 --backend=cpu --format=bsr --block=4 --threads=1
    IFS=/ read -r time gflops gbps bytes < <(fields time_us gflops gbps bytes <<<"$output")
    # Nine blocks of 16 values, their columns and four offsets; then x and y.
    [[ $bytes == $((9 * 16 * 8 + 9 * 4 + 4 * 4)) ]]
    awk "BEGIN { f = $gflops * $time * 1e3 / 200; b = $gbps * $time * 1e3 / ($bytes + 160)
                 exit !(f > 0.9999 && f < 1.0001 && b > 0.9999 && b < 1.0001) }"
}

@test "a file name stays text" {
    cp "$data/three.mtx" '=a,"b".mtx'
    run -0 records '=a,"b".mtx' --backend=ref --output=csv
    [[ ${lines[1]} == "1,\"'=a,\"\"b\"\".mtx\",1,"* ]]
    cp "$data/three.mtx" $'\e[2J\n\xb5.mtx'
    run -0 records $'\e[2J\n\xb5.mtx' --backend=ref
    [[ ${#lines[@]} == 1 && $output == *'"matrix":"\u001B[2J\n\\xb5.mtx"'* ]]
    run -0 records $'\e[2J\n\xb5.mtx' --backend=ref --output=table
    [[ $output != *$'\e'* ]]
}

@test "no output lets a name steer the terminal or split a line, and data keeps the name" {
    name=$'a\e\n\x7f\xc2\x9b\xe2\x80\x9b.mtx' shown=$'a????\xe2\x80\x9b.mtx'
    run -2 records "$name" --backend=ref
    [[ ${#lines[@]} == 1 && $output == "spbench: $shown: "* ]]
    run -2 script fetch.sh --dry-run "--$name"
    [[ $output == *"'--$shown'"* ]]
    cp "$data/three.mtx" "$name"
    [[ $(records "$name" --backend=ref --output=table) == "Matrix  $shown: "* ]]
    [[ $("$SPBENCH" info "$name") == "Matrix       $shown"* ]]
    [[ $("$SPBENCH" sweep --results=out "$name" -- --backend=ref --loops=1 2>&1) == *"] $shown: "* ]]
    [[ $("$SPBENCH" compare out out) == "same     $shown ref"* ]]
    [[ $(<out) == *$'"matrix":"a\\u001B\\n\\u007F\\u009B\xe2\x80\x9b.mtx"'* ]]
    [[ $(records "$name" --backend=ref --output=csv) == *",\"$name\","* ]]
    needs python3 --version
    run -0 python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' \
        "$SPBENCH" "$name" --backend=ref --loops=1 --output=csv </dev/null
    [[ $output == *"1,$shown,1,"* && $output != *$'\xc2\x9b'* ]]
}

@test "a --save-y that cannot be written is refused before any case runs" {
    mkdir folder
    for path in absent/y.mtx folder "$data/three.mtx/y.mtx"; do
        run -4 records gen:dense,n=4 --backend=ref --save-y="$path"
        [[ ${#lines[@]} == 1 && $output == "spbench: $path: cannot write: "* ]]
    done
    echo kept >y.mtx
    run -2 records absent.mtx --backend=ref --save-y=y.mtx
    [[ $(<y.mtx) == kept && $(ls -A) == $'folder\ny.mtx' ]]
    mkfifo pipe
    records gen:dense,n=4 --backend=ref --save-y=pipe 3>&- &
    [[ $(saved_values pipe | wc -w) == 4 ]]
}

@test "the fingerprint depends on the pattern alone" {
    "$SPBENCH" convert gen:arrow,n=50,width=2 --seed=5 arrow.mtx
    run -0 records gen:arrow,n=50,width=2 arrow.mtx gen:arrow,n=50,width=3 --backend=ref
    read -ra distinct < <(fields fingerprint <<<"$output")
    [[ ${#lines[@]} == 3 && ${#distinct[@]} == 2 ]]
}

@test "the table ends with the answer, and all text fits 100 columns" {
    run -0 --separate-stderr "$SPBENCH" gen:grid,n=9x9x9,dof=2 --loops=3 --timing=warm,cold
    [[ ${output##*$'\n\n'} == "Fastest: "*$'\nSetting it up from CSR takes '* ]]
    [[ ${lines[-2]} == "To run it again: --backend="* && ${lines[-1]} == *"plan: --timing=cold" ]]
    { echo "$output" && "$SPBENCH" info gen:dense,n=9; } >text
    [[ $(wc -L <text) -le 100 ]]
}

@test "the README's command prints the table that it shows, less the GPU's rows" {
    sed -n '/^\$ spbench/,/^```/p' "$BATS_TEST_DIRNAME/../../README.md" >example
    read -ra options < <(head -n 1 example | cut -d ' ' -f 4-)
    run -0 --separate-stderr "$SPBENCH" gen:grid,n=6x6x6,dof=4 "${options[@]}"
    [[ $(grep -m 1 ^backend <<<"$output" | xargs) == "$(grep ^backend example | xargs)" ]]
    grep -qE '^ref +csr +loop .* ok$' <<<"$output"
    grep -qE '^cpu( x[0-9]+)? +bsr 8 .* ok$' <<<"$output"
}

@test "the table and its key have the figures from which a reader can redo a row" {
    run -0 --separate-stderr "$SPBENCH" gen:dense,n=100 gen:dense,n=100 --method="cpu bsr 8" --threads=1 --loops=3
    [[ $output == *"20,000 flops over the time: 2 for each of 10,000 products"* ]]
    [[ $(grep -c "flops over the time" <<<"$output") == 1 ]]
    # 13 x 13 blocks of 64 values with their columns, 14 offsets, x and y make 88,860 bytes.
    grep -m 1 "^cpu " <<<"$output" | tr -d '?' | awk '{ time = $5; flops = $6 * time * 1e3; bytes = $9 * time * 1e3
        exit !($7 == 88.9 && $8 == "kB" && (flops - 20000) ^ 2 < (200 + 5 * time) ^ 2 && (bytes - 88860) ^ 2 < (900 + 50 * time) ^ 2) }'
}

@test "a baseline that is named runs too, and one that cannot is refused" {
    [[ $(records gen:dense,n=4 --format=coo --backend=cpu --baseline="cpu csr" | fields format) == "coo csr" ]]
    [[ $(records gen:dense,n=4 --method="cpu coo,cpu csr" --baseline="cpu coo" | fields format) == "coo csr" ]]
    run -0 records gen:dense,n=4 --method="cpu coo" --baseline="ref csr" --output=table
    [[ $output == *"speed-up is over ref csr"*$'\nref '*" 1.00x "* ]]
    for baseline in cpu "best " "cpus csr" "cpu crs" "cpu csr fast" "cpu csr threads 0" "ref csr"; do
        run -2 records gen:dense,n=4 --backend=cpu --baseline="$baseline"
        [[ $output == "spbench: --baseline: "* ]]
    done
    run -2 records gen:dense,n=4 --baseline="cpus csr"
}

@test "without a GPU, one line says why and the CPU cases run" {
    run -0 --separate-stderr records gen:dense,n=4
    [[ $stderr == "spbench: no GPU, so only the CPU cases run: "* && ${#stderr_lines[@]} == 1 ]]
    [[ $(fields backend <<<"$output") == "ref cpu" ]]
}

@test "output that cannot be written is exit code 4" {
    to_full_disk() { "$@" >/dev/full; }
    for form in table csv json; do
        run -4 to_full_disk records gen:dense,n=4 --backend=ref --output=$form
        [[ $output == *"cannot write to standard output"* ]]
    done
    run -4 records gen:dense,n=4 --backend=ref --save-y=/dev/full
}

@test "info gives the structure and each format's size" {
    run -0 "$SPBENCH" info gen:grid,n=4x1x1,dof=3
    [[ $output == *"Row lengths  6 to 9, mean 7.5"* && $output == *"5 below the diagonal, 5 above"* ]]
    [[ $output =~ bsr\ 3\ +780\ .*1\.00\ \ --block=auto ]]
}

@test "info draws the pattern" {
    run -0 "$SPBENCH" info gen:arrow,n=6,width=1
    [[ $(sed -n 's/^ *|\(.*\)|$/\1/p' <<<"$output" | tr ' \n' '-/') == \
        '######/###---/####--/#-###-/#--###/#---##/' ]]
    run -0 "$SPBENCH" info gen:grid,n=4000x1x1
    [[ $(grep -c '^ *|.\{40\}|$' <<<"$output") == 20 && $output == *'|##.   '*'   .##|'* ]]
}
