#!/usr/bin/env bash
# Runs every algorithm of cuSPARSE and of spbench on the matrices of some set files, a process for
# each, and prints the records as JSON Lines. docs/performance.md has the method.
set -uo pipefail

spbench=${SPBENCH:-$(dirname "$0")/../build/spbench}
sets=()
while (($#)) && [[ $1 != --* ]]; do
    sets+=("$1")
    shift
done
if ((${#sets[@]} == 0)); then
    echo "usage: $0 FILE.set... [spbench options] > results.jsonl" >&2
    exit 2
fi
lines=$(sed 's/#.*//' -- "${sets[@]}") || exit 2

status=0
while read -ra case; do
    ((${#case[@]})) || continue
    "$spbench" --backend=cusparse,cuda --format=all --alg=all --max-time=0.1 --output=json \
        "${case[@]}" "$@" </dev/null || status=$?
done <<<"$lines"
exit "$status"
