# Shared by the tests of a run. They hide any GPU, so that they mean the same on every machine.
bats_require_minimum_version 1.5.0

setup() {
    export CUDA_VISIBLE_DEVICES=-1 OMP_NUM_THREADS=2
    export data=$BATS_TEST_DIRNAME/../data
    mkdir "$BATS_TEST_TMPDIR/work"
    cd "$BATS_TEST_TMPDIR/work" || return
}

records() {
    "$SPBENCH" --loops=3 --warmup=0 --output=json "$@"
}

# The distinct values of some fields, which hold no comma, from JSON Lines: "a/b c/d".
fields() {
    local line name row
    while read -r line; do
        row=
        for name; do
            [[ $line =~ \"$name\":\"?([^,\"\}]*) ]] || return 1
            row+=${row:+/}${BASH_REMATCH[1]}
        done
        echo "$row"
    done | uniq | xargs
}

saved_values() {
    grep -v '^%' "$1" | tail -n +2 | xargs
}

# needs COMMAND...: skips the test of a script if a tool that only that script uses is absent.
needs() {
    "$@" &>/dev/null && return
    [[ -z ${SPBENCH_TESTS_SKIP_NOTHING:-} ]] && skip "this fails here: $*"
}

# Waits for a condition. The limit only keeps a broken test from hanging.
eventually() {
    for _ in {1..1200}; do
        "$@" && return
        sleep 0.05
    done
    return 1
}

script() {
    "$BATS_TEST_DIRNAME/../../scripts/$1" "${@:2}"
}

# page_code PAGE LANGUAGE [N]: a job page's code in that language, or only its Nth block.
page_code() {
    awk -v fence="\`\`\`$2" -v wanted="${3-}" '
        /^```/ { inside = $0 == fence && (wanted == "" || ++seen == wanted); next }
        inside' "$BATS_TEST_DIRNAME/../../docs/jobs/$1"
}

# Gives the current folder the paths that the job pages use.
as_in_checkout() {
    mkdir build
    ln -s "$SPBENCH" build/spbench
    ln -s "$BATS_TEST_DIRNAME/../../scripts" .
}

# column FIELD VALUE...
column() {
    printf '%s\n' "%%MatrixMarket matrix array $1 general" "$(($# - 1)) 1" "${@:2}"
}
