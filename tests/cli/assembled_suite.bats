#!/usr/bin/env bats
# The generator of the assembled matrices, and the summary of their records.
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

# gpu_record BACKEND FORMAT STORAGE TIME
gpu_record() {
    printf '{"schema":1,"matrix":"a.npz","tile":1,"status":"ok","type":"f64","alg":"default",'
    printf '"backend":"%s","format":"%s","storage":"%s","time_us":%s,"variant":"v",' "$@"
    printf '"gbps":1,"peak_gbps":2,"setup_us":60,"storage_err":3e-8}\n'
}

@test "the summary compares only cases of one storage" {
    needs python3 --version
    {
        gpu_record cusparse csr f64 90
        gpu_record cuda csr f64 60
        gpu_record cuda tuned f64 30
        gpu_record cusparse sell f32 40
        gpu_record cuda tuned f32 20
    } >r
    [[ $(script speed_summary.py r) == *"| 90.0 csr v | 30.0 | v | 3.00 | 50% | 2 | 1.50 |"* ]]
    [[ $(script speed_summary.py r --storage=f32) == *"| 40.0 sell v | 20.0 | v | 2.00 | 50% | 3 | 3.0e-08 |"* ]]
}
