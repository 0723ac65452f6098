#!/usr/bin/env bats
# shellcheck disable=SC2154  # common.bash sets $data
# Programs that follow an earlier release's manual, and the results that earlier releases wrote.
# run.jsonl and sweep.jsonl are 0.1.0's own, and those with its number are 0.2.0's. None may change.
load common

released=$BATS_TEST_DIRNAME/../released
plugin=$SPBENCH_TESTS/released_plugin.so

plugin_records() {
    records gen:uniform,rows=30,cols=20,degree=4 --plugin="$plugin" --backend=released --alpha=2 "$@"
}

@test "a released program gets the same answers from every function" {
    run -0 "$SPBENCH_TESTS/released_program" "$data/three.mtx" "$plugin"
    diff - <(echo "$output") <<'END'
version: given
absent cuSPARSE: 4
read: 3 x 3, 6 entries, ending at 6, in f32: 1
absent file: 1
y: 22 19 13, named
y: 22 19 13, named
record: ref csr loop ok [] whole
record: released csr stateless ok [] whole
cpu bsr: 42 84 60 120, transposed: 2 16 20 160
copier tuned: 42 84 60 120, transposed: 2 16 20 160
END
}

@test "a released Python program gets the same answers" {
    [[ -z $SPBENCH_SANITIZED ]] || skip "Python cannot load a library built with ASan"
    needs python3 -c "import scipy"
    SPBENCH_LIBRARY=$SPBENCH_TESTS/../libspbench.so PYTHONPATH=$released/../../python \
        python3 -B "$released/program.py" "$data/three.mtx" "$plugin" >out
    diff - out <<'END'
cpu 2 True ok
cpu 4 True ok
array
[3. 3.] (2, 3) float64 2 True
[1. 6. 2.] [1. 3. 2.] [1. 6. 2.] (3, 2)
True [[3.0, 3.0], [3.0, 3.0]] [1. 0.] [0. 3.]
[ 3.  3. 15.]
[1. 1.] [16.  4.]
[1. 1.] [16.  4.]
4
True True
END
}

@test "each kernel of a released plug-in is listed with its own operation and flags" {
    "$SPBENCH" list --plugin="$plugin" | awk '$1 == "released" { print $2, $3, $4, $5, $6 }' >listed
    diff - listed <<'END'
spmv csr stateless yes no
spmv csr backward no yes
spmm csr forward yes no
spgemm csr exhaustive yes no
END
}

@test "a released plug-in's SpMV kernels verify, and what they plan reaches the record" {
    plugin_records --alg=all --beta=3 --trans=t >out
    [[ $(fields variant deterministic status <out) == "stateless/false/ok backward-1/true/ok" ]]
    [[ $(tail -n 1 out | fields workspace) == 56 ]]
}

@test "a released plug-in's SpMM kernel verifies in both layouts, and can decline" {
    plugin_records --op=spmm --nrhs=3 --layout=row,col --beta=3 >out
    [[ $(fields variant layout status <out) == "forward-0/row/ok forward-0/col/ok" ]]
    plugin_records --op=spmm --nrhs=2,7 >out
    [[ $(fields nrhs status <out) == "2/ok 7/unsupported" ]]
    grep -q "seven columns are declined" out
}

@test "a released plug-in's SpGEMM kernel verifies" {
    [[ $(plugin_records --op=spgemm | fields variant status) == exhaustive-0/ok ]]
}

# The commands that wrote both runs.
repeat_run() {
    cp "$data/four.mtx" .
    records four.mtx --threads=2 --backend=ref,cpu --format=csr,csc,coo,sell,bsr,tuned --alg=portable,loop
    records gen:dense,n=12 --threads=2 --op=spmm --nrhs=2,7 --layout=col --plugin="$plugin" \
        --backend=released
    records gen:dense,n=12 --threads=2 --op=spgemm --type=c64 --trans=h --alpha=1+2i --backend=cpu
}

sweep() {
    "$SPBENCH" sweep --results="$1" "$released/sweep.set" -- --backend=cpu --loops=3 --threads=2
}

@test "compare reads every case of a released run, and matches each with today's" {
    repeat_run >today
    for release in "" -0.2.0; do
        run -0 "$SPBENCH" compare "$released/run$release.jsonl" "$released/run$release.jsonl"
        [[ $output == *"0 wrong, 0 missing, 0 slower, 0 faster, 10 same, 0 new" ]]
        run "$SPBENCH" compare "$released/run$release.jsonl" today
        [[ $output == *"0 wrong, 0 missing, "*" 0 new"* ]]
    done
}

@test "compare reads every case of a released sweep, and matches each with today's" {
    run -4 sweep today
    for release in "" -0.2.0; do
        run "$SPBENCH" compare "$released/sweep$release.jsonl" today
        [[ $output == *"0 wrong, 0 missing, "*" 0 new"* ]]
    done
}

@test "a released sweep resumes: finished jobs are kept, and only the rest runs" {
    for release in "" -0.2.0; do
        cp "$released/sweep$release.jsonl" whole
        run -4 sweep whole
        [[ $output == *"4 were skipped"* ]]
        cmp whole "$released/sweep$release.jsonl"

        head -n 3 "$released/sweep$release.jsonl" >interrupted
        run -4 sweep interrupted
        [[ $output == *"2 were skipped"* ]]
        cmp <(head -n 3 interrupted) <(head -n 3 "$released/sweep$release.jsonl")
        [[ $(fields op status <interrupted) == $(fields op status <"$released/sweep$release.jsonl") ]]
    done
}

@test "the report shows every record of a released run and sweep" {
    needs python3 -c "import matplotlib"
    for release in "" -0.2.0; do
        script report.py "$released"/{run,sweep}"$release".jsonl --out=report.html
        grep -q "Show 16 records" report.html
    done
}
