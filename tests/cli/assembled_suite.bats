#!/usr/bin/env bats
# The generator of the assembled matrices.
load common

assemble() {
    python3 -B "$BATS_TEST_DIRNAME/../../benchmarks/applications/assembled.py" "$@"
}

# A chain of 16 tetrahedra along a helix, whose 19 corners have the even numbers.
helix() {
    awk 'BEGIN {
        for (i = 1; i <= 38; i++) printf "GRID,%d,0,%f,%f,%d.,0\n", i, cos(i), sin(i), i
        for (i = 2; i <= 32; i += 2) printf "CTETRA,%d,1,%d,%d,%d,%d,1,3,\n,5,7,9,11\n", i, i, i + 2, i + 4, i + 6 }'
}

@test "a Nastran mesh gives a stiffness matrix, which leaves constants alone" {
    needs python3 -c "import skfem, pyamg, sklearn"
    helix >mesh.nas
    assemble m heat_p2 --mesh=mesh.nas
    # There is an unknown at each of 19 corners and 51 edges.
    [[ $(records m/heat_p2.npz --backend=ref --x=ones --save-y=y.mtx | fields rows) == 70 ]]
    grep -v '^%' y.mtx | awk 'NR > 1 && $1 * $1 > 1e-20 { exit 1 }'
}

@test "a mesh that lacks a corner is refused" {
    needs python3 -c "import skfem, pyamg, sklearn"
    helix | grep -v '^GRID,4,' >mesh.nas
    run -2 assemble m heat_p2 --mesh=mesh.nas
    [[ $output == *"mesh.nas: cannot read it as a mesh"* && ! -e m ]]
}
