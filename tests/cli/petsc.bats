#!/usr/bin/env bats
# An ordinary PETSc program under mpiexec, with and without the matrix type.
load common

type=(-dll_append "$SPBENCH_TESTS/../libspbench_petsc.so" -mat_seqaij_type seqaijspbench)
at_once=(-mat_spbench_after 0 -mat_spbench_always)

# petsc RANKS PROGRAM OPTION...
petsc() {
    # Open MPI must be told that root may run it, on more ranks than cores, and with no network.
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 \
        PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_mpi_yield_when_idle=1 \
        OMPI_MCA_pml=ob1 OMPI_MCA_btl=^tcp,openib,ofi,uct \
        timeout 300 "$SPBENCH_MPIEXEC" -n "$1" "$SPBENCH_TESTS/petsc_$2" "${@:3}" </dev/null
}

needs_petsc() {
    [[ -z $SPBENCH_SANITIZED ]] || skip "PETSc cannot load a library built with ASan"
    [[ -n ${SPBENCH_MPIEXEC:-} ]] && return
    [[ -z ${SPBENCH_TESTS_SKIP_NOTHING:-} ]] && skip "pkg-config finds no PETSc"
}

# traced RANKS OPTION...: leaves the output in `log`, and in `events` what rank 0 did at each step.
# Each rank's -info has its own file, since mpiexec can join pieces of different ranks' lines.
traced() {
    petsc "$1" changes "${type[@]}" -info info:mat -malloc_dump "${@:2}" >log || { tail -n 40 log && false; }
    sed -n 's/.* step(): //p; s/.* spbench(): /: /p' info.0 |
        awk '/^:/ { print step $0; next } { step = $0 }' >events
    run -1 grep -E '^\[ *[0-9]+\] *[0-9]+ bytes' log
}

# has_layout STEP...: both directions got a layout with that step's values.
has_layout() {
    for step; do
        grep -qE "^$step: MatMult,.*: (built|updated)" events
        grep -qE "^$step: MatMultTranspose,.*: (built|updated)" events
    done
}

# solves_agree RANKS OPTION...
solves_agree() {
    needs_petsc
    petsc "$1" changes -part solves -side 32 "${@:2}" | grep ^solve >aij
    traced "$1" -part solves -side 32 "${at_once[@]}" "${@:2}"
    grep ^solve log | paste aij - | awk '
        $2 != $6 || ($3 - $7)^2 > 4 || ($4 - $8)^2 > (1e-8 * $4)^2 { print; wrong = 1 }
        END { exit wrong || NR != 27 }'
    has_layout assembled scaled shifted duplicated retrieved new-values new-pattern zeroed-row
    grep -q '^lent: .*stays with AIJ: its arrays are lent' events
    # Only GAMG creates other matrices that are multiplied.
    (($(grep -c '^assembled: MatMult,.*: built' events) > 2))
}

@test "solves on 1 rank reach AIJ's solutions after each kind of change" {
    solves_agree 1
}

# The page's first command has built the library that these tests use.
@test "the job page's options give a layout to an unchanged program" {
    needs_petsc
    ln -s "$SPBENCH_TESTS/.." build
    mpiexec() { petsc "$2" changes -part solves -side 32 "${at_once[@]}" -info info:mat "${@:4}"; }
    eval "$(page_code petsc.md sh | sed 1d)" >log
    grep -q '^MatMult ' log
    grep -q 'spbench(): MatMult,.*: built' info.1
}

@test "solves on 2 ranks do" {
    solves_agree 2
}

@test "solves on 3 ranks do" {
    solves_agree 3
}

@test "solves with a rank that owns no rows do" {
    solves_agree 3 -idle_rank 1
}

@test "products follow every edit, and a matrix that cannot be watched stays with AIJ" {
    needs_petsc
    for ranks in 1 2; do
        traced "$ranks" -part edits "${at_once[@]}" -mat_spbench_threads $((3 - ranks))
        has_layout one-value diagonal-scale diagonal-set transposed-in-place axpy copied-again \
            axpy-new-pattern triple-product transpose rectangle coo coo-added restored
        grep -q '^open: .*stays with AIJ: its array has not been restored' events
        grep -q '^kept-pointer: .*stays with AIJ' events
        grep -q '^exposed: .*stays with AIJ' events
    done
    grep -q '^gathered: .*stays with AIJ' events
}

@test "a layout waits until it is repaid, and short-lived values update it" {
    needs_petsc
    traced 1 -part time-steps -rounds 1 -side 40
    [[ ! -s events ]]
    # Each step has 30 products in each direction.
    traced 1 -part time-steps -rounds 10 -mat_spbench_after 70 -mat_spbench_always
    [[ $(grep ' MatMult,' events | grep -oE 'built [a-z]+|updated' | xargs) == "built tuned updated updated" ]]
    run -1 grep ^moved-entries events
}

@test "by default a small matrix stays with AIJ, and a large one's layout is timed against AIJ" {
    needs_petsc
    traced 1 -part time-steps -rounds 40
    grep -q 'stays with AIJ: it has too few entries' events
    traced 1 -part time-steps -rounds 40 -side 40 -log_view
    grep -qE "the layout has [0-9.]+ times AIJ's speed" events
    grep -q ^SpbenchBuild log
    # The flops are AIJ's, whichever side computed a product.
    petsc 1 changes -part time-steps -rounds 40 -side 40 -log_view >aij
    flops() { awk '/^MatMult/ { print $1, $2, $6 }' "$1"; }
    [[ -n $(flops aij) && $(flops aij) == "$(flops log)" ]]
}

@test "a matrix stays with AIJ when memory is short" {
    needs_petsc
    traced 1 -part little-memory -side 450 "${at_once[@]}"
    grep -q 'stays with AIJ: a layout for each rank of this node needs' events
}

@test "a wrong option is an error" {
    needs_petsc
    run ! petsc 1 changes "${type[@]}" -mat_spbench_threads 0
    [[ $output == *"-mat_spbench_threads must be from 1"* ]]
}

@test "the benchmark's two sides agree, and its lines make a table" {
    needs_petsc
    needs python3 --version
    "$SPBENCH" convert gen:grid,n=10x10x10 grid.petsc
    petsc 1 benchmark "${type[@]::2}" -f grid.petsc >records
    "$BATS_TEST_DIRNAME/../../benchmarks/petsc_table.py" <records | grep "^| Geometric mean"
}

@test "the page's solves are those of the stored records" {
    needs python3 --version
    root=$BATS_TEST_DIRNAME/../..
    "$root/benchmarks/petsc_table.py" <"$root/results/petsc-solves.jsonl" >table
    (($(grep -cxFf table "$root/docs/jobs/petsc.md") == 8))
}
