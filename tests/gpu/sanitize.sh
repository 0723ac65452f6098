#!/usr/bin/env bash
# Usage: tests/gpu/sanitize.sh [memcheck] [racecheck]
# Runs the GPU's kernels under compute-sanitizer, and fails if a tool has not seen one of them.
set -euo pipefail
cd "$(dirname "$0")/../.."
source tests/gpu/jobs.bash

# racecheck watches only shared memory, but is slow on every launch that it watches. CUB's kernels
# are NVIDIA's, and the other two only call a function for each index, with no barrier.
UNWATCHED=(_ZN3cub for_each_index walk_slices)

# sanitize TOOL PROGRAM ARGUMENT...
sanitize() {
    local options=(--tool="$1" --error-exitcode=99) name
    for name in "${UNWATCHED[@]}"; do
        [[ $1 != racecheck ]] || options+=(--kernel-name-exclude "kns=$name")
    done
    SPBENCH_LAUNCHES=$work/$1.launches "${COMPUTE_SANITIZER:-compute-sanitizer}" "${options[@]}" \
        "$SPBENCH_TESTS/traced_$2" gpu "${@:3}"
}

start_memcheck() {
    local part words
    start_job sanitize memcheck conformance cuda --sample
    start_job sanitize memcheck conformance cuda --quick --packings f64
    for part in 1 2 3; do
        start_job sanitize memcheck conformance cuda --quick --small --part=$part/4
    done
    # Only a large matrix gets large tiles.
    start_job sanitize memcheck conformance cuda --quick spmv tuned --alg=tile --part=1/2
    for part in 1 2; do
        start_job sanitize memcheck conformance cuda --quick --products --part=$part/2 f64
    done
    start_job sanitize memcheck conformance cusparse --sample f64
    for words in "takes new values" "updated in place" storage duplicates arrays "sweeps of random"; do
        start_job sanitize memcheck library "$words"
    done
}

# racecheck's time goes to the host, so it gets many small jobs. Only halves get `tensor`.
start_racecheck() {
    local part op formats
    # B's words are made without shared memory, so two products that differ only in those are left out.
    for part in 1 2 3 5; do
        start_job sanitize racecheck conformance cuda --quick --products --part=$part/8 f32 --alg=auto
    done
    for part in 1 5; do
        start_job sanitize racecheck conformance cuda --quick --products --part=$part/8 f32 \
            --alg=reuse-nondet
    done
    for part in 1 2 3 4; do
        for op in spmv spmm; do
            for formats in "tuned" "csr bsr packed"; do
                # shellcheck disable=SC2086  # There may be several formats.
                start_job sanitize racecheck conformance cuda --sample --part=$part/4 f32 $op $formats
            done
        done
    done
    start_job sanitize racecheck conformance cuda --quick --small f32 spsv
    start_job sanitize racecheck conformance cuda --sample --part=1/4 f16 --alg=tensor
    # Only sums of 8 bytes get their entries spread over the banks.
    start_job sanitize racecheck conformance cuda --sample --part=1/4 f64 spmv --alg=patch
}

# Prints parts of the mangled names of the kernels that a tool need not see.
exempt_kernels() {
    [[ $1 == racecheck ]] || { echo _ZN3cub && return; }
    printf '%s\n' "${UNWATCHED[@]}"
    grep -rL --include='*.cu' __shared__ src/device src/kernels/cuda/layout |
        xargs grep -hzoP '__global__ void (__launch_bounds__\(\w+\)\s+)?\K\w+' | tr '\0' '\n' |
        awk '{ print length($0) $0 }'
}

# A kernel counts as seen if one instance of its template was launched. The kernels that only call
# a function for each index go by that function's name.
check_coverage() {
    cat "$logs"/*/"$1.launches" | grep -vFf <(exempt_kernels "$1") | sort -u | c++filt |
        awk -v tool="$1" '
        {
            instance = substr($0, 3)
            name = instance
            gsub(/\(anonymous namespace\)::/, "", name)
            sub(/^[^<]*<&\(?/, "", name)
            sub(/^void /, "", name)
            sub(/[<(,].*/, "", name)
            kernels[name] += $1
            instances[instance] += $1
        }
        END {
            for (instance in instances) {
                instance_count++
                seen_instances += instances[instance] > 0
            }
            for (name in kernels) {
                count++
                if (kernels[name])
                    seen++
                else
                    print tool " never saw " name
            }
            printf "%s saw %d of %d kernels, in %d of their %d instances\n", tool, seen, count,
                seen_instances, instance_count
            exit count == 0 || seen < count
        }'
}

(($# > 0)) || set -- memcheck racecheck
for tool; do
    "start_$tool"
    wait
    start_job check_coverage "$tool"
done
finish_jobs
