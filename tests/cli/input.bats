#!/usr/bin/env bats
# Files as they arrive: compressed, archived, piped, damaged or too large.

bats_require_minimum_version 1.5.0

setup() {
    cases=$BATS_TEST_DIRNAME/../reader-cases
    cd "$BATS_TEST_TMPDIR" || return
    # Several chunks long, and already as `convert` writes it.
    awk 'BEGIN {
        print "%%MatrixMarket matrix coordinate real general"
        print "60000 97 60000"
        for (i = 1; i <= 60000; i++) print i, 1 + i * 31 % 97, i * 7919 % 10007 ".5"
    }' >big.mtx
}

need() {
    command -v "$1" >/dev/null || skip "$1 is not installed"
}

reads_as_big() {
    "$SPBENCH" convert "$1" - | cmp - big.mtx
    "$SPBENCH" convert - - <"$1" | cmp - big.mtx
    "$SPBENCH" convert - - < <(cat "$1") | cmp - big.mtx
}

refused() {
    run -2 "$SPBENCH" convert "$1" -
    [[ $output == "spbench: $1"*"$2"* ]]
}

# Makes Name/Name.mtx, with side files before and after it, into an archive named $1.
make_archive() {
    mkdir -p Name
    cp big.mtx Name/Name.mtx
    cp "$cases/plain.mtx" Name/Name_b.mtx
    cp big.mtx Name/Name_x.mtx
    tar -cf "$1" Name/Name_b.mtx Name/Name.mtx Name/Name_x.mtx
}

# Inverts the byte that lies $2 bytes before the end of file $1.
spoil() {
    local at byte
    at=$(($(wc -c <"$1") - $2))
    byte=$(od -An -tu1 -j "$at" -N1 "$1")
    printf '%b' "\\0$(printf %o $((255 - byte)))" | dd of="$1" bs=1 seek="$at" conv=notrunc status=none
}

check_compressor() {
    need "$1"
    "$1" -c big.mtx >packed
    reads_as_big packed
    { head -n 999 big.mtx | "$1" -c && tail -n +1000 big.mtx | "$1" -c; } >joined
    reads_as_big joined
    make_archive archive.tar
    "$1" -c archive.tar >archive
    reads_as_big archive
    for file in packed archive; do
        head -c -3 "$file" >short
        refused short truncated
        cp "$file" spoilt
        spoil spoilt 2000
        refused spoilt damaged
        cp "$file" bad-sum
        spoil bad-sum "$2"
        refused bad-sum damaged
    done
}

@test "plain text is read from a file, standard input or a pipe" {
    reads_as_big big.mtx
}

@test "gzip is read, and its damage is found" {
    check_compressor gzip 6
}

@test "bzip2 is read, and its damage is found" {
    check_compressor bzip2 3
}

@test "xz is read, and its damage is found" {
    check_compressor xz 10
}

@test "zstd is read, and its damage is found" {
    check_compressor zstd 2
}

@test "an archive gives Name/Name.mtx, even when it is named after a side file" {
    make_archive Name_b.tar
    reads_as_big Name_b.tar
    gzip Name_b.tar
    reads_as_big Name_b.tar.gz
}

@test "an archive with no matrix, or with two, is refused" {
    make_archive two.tar
    touch README
    tar -czf none.tar.gz README
    refused none.tar.gz "holds no matrix"
    mkdir Other
    cp big.mtx Other/Other.mtx
    tar -rf two.tar Other
    refused two.tar "second matrix, Other/Other.mtx"
}

@test "an error page that was compressed is named as one" {
    gzip -c "$cases/html_page.mtx" >page.tar.gz
    refused page.tar.gz HTML
}

@test "a missing file, a folder and an endless line are refused" {
    refused absent.mtx "No such file"
    refused . "Is a directory"
    run -2 "$SPBENCH" convert - - < <(yes | tr -d '\n')
    [[ $output == *"standard input:1: the line is longer"* ]]
}

@test "the first bad line is reported, on any number of threads" {
    sed -e '41234s/ / x/' -e '55000s/ / y/' big.mtx >bad.mtx
    for threads in 1 2 9; do
        OMP_NUM_THREADS=$threads run -2 "$SPBENCH" bad.mtx --threads=$threads
        [[ $output == *"spbench: bad.mtx:41234: the column index 'x"* ]]
    done
}

@test "a matrix that cannot fit is refused with the amount that it needs" {
    printf '%s\n' '%%MatrixMarket matrix coordinate real general' '4000000000000 1 1' '1 1 1' >tall.mtx
    run -4 "$SPBENCH" info tall.mtx
    [[ $output == *"tall.mtx:2: "*"needs 64 TB of memory"* ]]
}

@test "a warning goes to standard error, with its line" {
    "$SPBENCH" convert "$cases/nan_inf.mtx" out.mtx 2>errors
    grep -q 'nan_inf.mtx:3: a value is NaN or infinite' errors
}

@test "mmio gives the same matrix, and refuses what would hang it" {
    run "$SPBENCH" convert big.mtx out.mtx --reader=mmio
    if [[ $status == 4 && $output == *"make MMIO="* ]]; then
        skip "mmio is not built in"
    fi
    cmp out.mtx big.mtx
    gzip -c big.mtx | "$SPBENCH" convert - - --reader=mmio | cmp - big.mtx
    run -2 "$SPBENCH" convert "$cases/exponent_index.mtx" - --reader=mmio
    [[ $output == *"--reader=fast"* ]]
}

@test "a refusal does not wait for the rest of what is compressed" {
    # The very end is cut off, which would be reported if it were reached.
    head -c 1000000 /dev/zero | gzip >part.gz
    for _ in {1..200}; do cat part.gz; done | head -c -4 >zeros.gz
    refused zeros.gz "NUL bytes"
}

@test "a DIMACS graph is read after any length of comments" {
    for lines in 314 315 316 1000; do
        printf 'c a road map\n%.0s' $(seq "$lines") >roads
        printf 'p sp 3 1\na 1 2 7\n' >>roads
        run -0 --separate-stderr "$SPBENCH" convert roads -
        [[ $output == *$'\n3 3 1\n1 2 7' ]]
    done
}
