#!/usr/bin/env bash
# The command itself on a GPU. Plain bash and awk, because GPU machines seldom have bats.
# With $SPBENCH_MATRICES/index.tsv, it also checks the matrices listed there.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
data=$(dirname "$0")/../data
quick=(--loops=3 --warmup=0 --output=json)

fail() {
    echo "FAIL $*" >&2
    exit 1
}

# Exit code 0 already says that every case was verified.
bench() {
    "$SPBENCH" "${quick[@]}" "$@" >"$work/records" || fail "spbench $* exited with $?"
}

expect_record() {
    local pattern
    pattern=$(printf '%s.*' "$@")
    grep -q "$pattern" "$work/records" || fail "no record has $*"
}

expect_y() {
    [[ $(grep -v '^%' "$work/y.mtx" | tail -n +2 | xargs) == "$1" ]] || fail "y is not $1"
}

known_answers() {
    for backend in cusparse cuda; do
        bench "$data/three.mtx" --backend=$backend --type=f32 --x=ones --save-y="$work/y.mtx"
        expect_y "3 3 15"
        bench "$data/four.mtx" --backend=$backend --x="$data/four_x.mtx" --y="$data/four_y.mtx" \
            --beta=1 --save-y="$work/y.mtx"
        expect_y "20 8 51 52"
    done
}

conversions_and_timings() {
    for convert in host device cusparse; do
        bench gen:dense,n=300 --format=bsr --block=8 --convert=$convert --timing=warm,cold,stream
        for timing in warm cold stream; do
            for backend in cpu cusparse cuda; do
                expect_record "\"backend\":\"$backend\",\"format\":\"bsr\"" \
                    "\"timing\":\"$timing\"" "\"convert\":\"$convert\"" '"status":"ok"'
            done
        done
    done
}

determinism() {
    local scattered=("gen:rmat,scale=18,degree=16" "--backend=cusparse,cuda")
    bench "${scattered[@]}" --format=tuned
    expect_record '"variant":"panel"' '"deterministic":false'
    bench "${scattered[@]}" --alg=all --deterministic
    expect_record '"format":"tuned"' '"deterministic":true'
    ! grep -q '"deterministic":false' "$work/records" || fail "--deterministic let one through"
}

# Samples see a band. The 32 last rows would give one warp a thousand diagonals.
bordered_band() {
    awk 'BEGIN {
        n = 320000; print "%%MatrixMarket matrix coordinate pattern general"; print n, n, 4 * n + 896
        for (i = 0; i < n; i++)
            for (k = 0; k < (i < n - 32 ? 4 : 32); k++)
                print i + 1, (i < n - 32 ? i + k : 9973 * k + 37 * (i % 32)) + 1 }' >"$work/a.mtx"
    bench "$work/a.mtx" --backend=cuda --format=tuned
    expect_record '"variant":"tile"'
}

too_large_for_the_gpu() {
    bench gen:uniform,rows=99999,cols=9999999,degree=9 --format=bsr --block=4000 \
        --backend=cusparse,cuda
    expect_record '"status":"no_memory","reason":"bsr needs'
    expect_record '"format":"csr"' '"status":"ok"'
}

# index.tsv has w.(A x) for x[j] = 1 + j % 17 and w[i] = 1 + i % 13, and the scale of that sum.
collection() {
    local name cols check_re check_im scale count=0
    while IFS=$'\t' read -r name _ _ _ _ cols _ check_re check_im scale _; do
        awk -v n="$cols" 'BEGIN {
            print "%%MatrixMarket matrix array real general"; print n, 1
            for (j = 0; j < n; j++) print 1 + j % 17 }' >"$work/x.mtx"
        bench "ss:$name" --backend=cusparse,cuda --format=all --alg=all --x="$work/x.mtx" \
            --save-y="$work/y.mtx"
        grep -v '^%' "$work/y.mtx" | awk -v re="$check_re" -v im="$check_im" -v scale="$scale" '
            NR > 1 { w = 1 + (NR - 2) % 13; re -= w * $1; im -= w * $2 }
            END { exit !(sqrt(re * re + im * im) <= 1e-12 * scale) }' ||
            fail "$name does not match its check sum"
        count=$((count + 1))
    done < <(tail -n +2 "$SPBENCH_MATRICES/index.tsv")
    echo "$count matrices verify on every GPU kernel and match their check sums"
}

for check in known_answers conversions_and_timings determinism bordered_band too_large_for_the_gpu; do
    $check
    echo "ok $check"
done
if [[ -f ${SPBENCH_MATRICES:-}/index.tsv ]]; then
    collection
else
    echo "skipped the collection: SPBENCH_MATRICES has no index.tsv"
fi
