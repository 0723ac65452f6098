#!/usr/bin/env bash
# Usage: benchmarks/petsc.sh MATRIX... [-- PETSC_OPTION...]
# Runs petsc.c on each matrix, with each number of ranks in RANKS. petsc_table.py reads the lines.
# It needs `make build/spbench petsc build/tests/petsc_benchmark`.
# Whole solves take options such as `-solve -ksp_type cg -pc_type jacobi -ksp_rtol 1e-8`.
set -euo pipefail
build=${BUILD:-$(dirname "$0")/../build}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

matrices=()
while (($# > 0)) && [[ $1 != -- ]]; do
    matrices+=("$1")
    shift
done

for matrix in "${matrices[@]}"; do
    file=$work/$(basename "${matrix%.*}").petsc
    "$build/spbench" convert "$matrix" "$file" >/dev/null
    for ranks in ${RANKS:-1 2}; do
        "${MPIEXEC:-mpiexec}" -n "$ranks" "$build/tests/petsc_benchmark" -f "$file" \
            -dll_append "$build/libspbench_petsc.so" "${@:2}"
    done
    rm "$file"
done
