#!/usr/bin/env bats

load common

sample=$SPBENCH_TESTS/plugin_sample.so
declining=$SPBENCH_TESTS/plugin_declining.so

@test "a plug-in's kernel is timed and verified beside the others, also by a bare name" {
    cp "$sample" "my kernel, v2.so"
    run -0 --separate-stderr records gen:dense,n=20 --format=csr --plugin="my kernel, v2.so" --beta=2
    [[ $(fields backend variant status <<<"$output") == "ref/loop/ok cpu/"*" sample/first/ok" ]]
    run -0 "$SPBENCH" gen:dense,n=20 --loops=3 --plugin="$sample" --backend=sample --alg=second
    [[ $output == *"Fastest: sample csr (second)"* ]]
    run -0 "$SPBENCH" list --plugin="$sample" --plugin="$sample"
    [[ $(grep -c ^sample <<<"$output") == 2 ]]
}

@test "a wrong or failing plug-in gives exit code 1" {
    PLUGIN_FAULT=skips-a-row run -1 records gen:dense,n=20 --plugin="$sample" --backend=sample
    [[ $(fields status <<<"$output") == wrong ]]
    PLUGIN_FAULT=fails-silently run -1 records gen:dense,n=20 --plugin="$sample" --backend=sample
    [[ $output == *'"status":"failed","reason":"the kernel gave no reason"'* ]]
}

@test "a plug-in for the GPU is left out without one, unless it is named" {
    export PLUGIN_FAULT=on-gpu
    run -0 records gen:dense,n=20 --plugin="$sample"
    [[ $output != *'"sample"'* && $output == *"back end sample has no case"* ]]
    run -4 records gen:dense,n=20 --plugin="$sample" --backend=sample
    [[ $output == *"no GPU"* ]]
}

@test "a plug-in that is left out says why" {
    run -0 records gen:dense,n=20 --plugin="$declining"
    [[ $output == *"declining csr is left out: not my kind of matrix"* ]]
}

@test "a plug-in spoils neither the matrix nor the arithmetic of other kernels" {
    PLUGIN_FAULT=spoils-a run -1 --separate-stderr records gen:dense,n=20 --plugin="$sample"
    [[ $(grep -v '"status":"ok"' <<<"$output" | fields backend status) == sample/wrong ]]
    records gen:dense,n=20 --backend=ref --save-y=plain.mtx
    PLUGIN_FAULT=rounds-upward records gen:dense,n=20 --backend=ref --save-y=y.mtx --plugin="$sample"
    cmp plain.mtx y.mtx
}

@test "a wrong file is refused with the cause" {
    echo "text that is long enough to have been the header of a shared object" >text.so
    mkfifo pipe.so
    while IFS='|' read -r path cause; do
        run -2 records gen:dense,n=20 --plugin="$path"
        [[ $output == "spbench: $path: "*"$cause"* ]]
    done <<END
absent.so|No such file
text.so|cannot load it as a plug-in
pipe.so|not a file
$SPBENCH_TESTS/../libspbench.so|no spbench plug-in
END
}

# Builds other.so as if with another spbench.h. The argument overrides members of its description.
build_described() {
    needs cc --version
    cat >other.c <<END
#include "spbench.h"
static spb_status run(const spb_problem *problem, void *state, spb_error *error) { return SPB_OK; }
static const spb_kernel kernel = {.backend = "other", .alg = "idle", .types = 1, .indices = 1, .run = run};
const spb_plugin spbench_plugin = {.interface_version = SPB_PLUGIN_INTERFACE, .count = 1,
                                   .kernels = &kernel, .kernel_size = sizeof kernel, $1};
END
    cc -I"$BATS_TEST_DIRNAME/../../src" -fPIC -shared other.c -o other.so
}

@test "a plug-in that was compiled for another interface must be rebuilt" {
    while IFS='|' read -r members cause; do
        build_described "$members"
        run -2 "$SPBENCH" list --plugin=other.so
        [[ $output == "spbench: other.so: "*"$cause"*": rebuild it"* ]]
    done <<END
.interface_version = 1|built for plug-in interface 1,
.interface_version = 2|built for plug-in interface 2,
.interface_version = 99|built for plug-in interface 99,
.kernel_size = sizeof kernel - 8|other sizes
.kernel_size = sizeof kernel + 8|other sizes
.problem_size = sizeof(spb_problem) + 8|other sizes
.plan_size = sizeof(spb_plan) + 8|other sizes
.matrix_size = sizeof(spb_matrix) + 8|other sizes
END
}

@test "a plug-in that knows only the start of a problem and of a plan loads" {
    build_described ".problem_size = sizeof(spb_problem) - 8, .plan_size = sizeof(spb_plan) - 8"
    "$SPBENCH" list --plugin=other.so | grep '^other'
}

@test "a kernel that is wrongly described is refused with the cause" {
    while read -r fault cause; do
        PLUGIN_FAULT=$fault run -2 records gen:dense,n=20 --plugin="$sample"
        [[ $output == *": kernel 2: "*"$cause"* ]]
    done <<END
builtin spbench's own
comma letters, digits
nameless letters, digits
all cannot be 'all'
twins already is a kernel 'sample first'
two-places both the host and the GPU
format no such value
typeless need a bit
runless is NULL
END
}

@test "a sweep loads every plug-in, and stops at one that it cannot load" {
    run -0 "$SPBENCH" sweep --results=r gen:dense,n=20 -- --plugin "$sample" --loops=3 \
        --plugin="$declining" --backend=sample,declining
    [[ $(fields backend status <r) == "sample/ok declining/unsupported" ]]
    run -2 "$SPBENCH" sweep --results=none gen:dense,n=20 -- --plugin=absent.so
    [[ $output == *"absent.so: No such file"* && ! -s none ]]
}

@test "a plug-in is in the report" {
    needs python3 -c "import matplotlib"
    records gen:dense,n=20 gen:dense,n=30 --plugin="$sample" >r
    script report.py r --out=report.html
    grep -q "sample csr" report.html
}

@test "the Eigen example builds, conforms and is verified" {
    needs pkg-config eigen3
    local checkout=$BATS_TEST_DIRNAME/../..
    cp "$checkout/examples/"{Makefile,eigen_plugin.cpp} .
    MAKEFLAGS='' make eigen_plugin.so SPBENCH_CFLAGS="-I$checkout/src" CXXFLAGS=-O1
    run -0 "$SPBENCH" check --plugin=eigen_plugin.so
    records gen:grid,n=20x20x20 --plugin=eigen_plugin.so --backend=eigen --threads=1,2 >out
    [[ $(fields backend threads status <out) == "eigen/1/ok eigen/2/ok" ]]
}
