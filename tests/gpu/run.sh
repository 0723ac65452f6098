#!/usr/bin/env bash
# The command and the library on a GPU. Plain bash and awk, because GPU machines seldom have bats.
# With $SPBENCH_MATRICES/index.tsv, it also checks the matrices listed there.
# Arguments name checks to run one after another. Without any, all run, most of them side by side.
set -euo pipefail

checkout=$(dirname "$0")/../..
# shellcheck source=tests/gpu/jobs.bash
source "$checkout/tests/gpu/jobs.bash"
data=$checkout/tests/data
quick=(--loops=3 --warmup=0 --output=json)

fail() {
    echo "FAIL $check: $*" >&2
    grep -sv '"status":"ok"' "$work/records" | head -n 20 | sed 's/,"time_us".*//' >&2 || true
    exit 1
}

skip() {
    echo "skipped $check: $*"
    exit $SKIPPED
}

# Exit code 0 already says that every case was verified.
bench() {
    "$SPBENCH" "${quick[@]}" "$@" >"$work/records" || fail "spbench $* exited with $?"
}

with_module() {
    SPBENCH_LIBRARY=$SPBENCH_TESTS/../libspbench.so PYTHONPATH=$checkout/python python3 -B "$@" ||
        fail "Python's tests failed"
}

expect_record() {
    local pattern
    pattern=$(printf '%s.*' "$@")
    grep -q "$pattern" "$work/records" || fail "no record has $*"
}

expect_y() {
    [[ $(grep -v '^%' "$work/y.mtx" | tail -n +2 | xargs) == "$1" ]] || fail "y is not $1"
}

conformance() {
    "$SPBENCH_TESTS/conformance" gpu "$@" 2>&1 | sed -u "s|^conformance:|conformance $*:|" >&3
}

known_answers() {
    for backend in cusparse cuda; do
        bench "$data/three.mtx" --backend=$backend --type=f32 --x=ones --save-y="$work/y.mtx"
        expect_y "3 3 15"
        bench "$data/four.mtx" --backend=$backend --x="$data/four_x.mtx" --y="$data/four_y.mtx" \
            --beta=1 --save-y="$work/y.mtx"
        expect_y "20 8 51 52"
    done
}

# No order of summing may fail the probes, and a graph must not keep the beta that was timed.
long_rows() {
    bench gen:arrow,n=2000,width=1 gen:arrow,n=1000000,width=1 --backend=cusparse,cuda --alg=all \
        --type=f32,f16 --format=csr,coo,bsr,tuned --block=2
    bench gen:arrow,n=50000,width=2 --backend=cusparse,cuda --op=spmm --nrhs=3,20 --layout=row,col \
        --type=f32,bf16 --beta=-3
    bench gen:uniform,rows=3,cols=99999,degree=99999 --backend=cusparse,cuda --op=spgemm --type=f32
    bench gen:grid,n=20x20x20 --backend=cusparse,cuda --alpha=0 --beta=2 --x=ones --timing=warm,cold
}

conversions_and_timings() {
    for convert in host device cusparse; do
        bench gen:dense,n=300 --format=bsr --block=8 --convert=$convert --timing=warm,cold,stream
        for timing in warm cold stream; do
            for backend in cpu cusparse cuda; do
                expect_record "\"backend\":\"$backend\",\"format\":\"bsr\"" \
                    "\"timing\":\"$timing\"" "\"convert\":\"$convert\"" '"status":"ok"'
            done
        done
    done
}

timed_choice() {
    COSTS=5um14 "$SPBENCH_TESTS/choosy" "${quick[@]}" gen:dense,n=300 --backend=choosy-gpu \
        --format=tuned --beta=2 >"$work/records" 2>/dev/null || fail "choosy exited with $?"
    expect_record '"variant":"candidate number 3"' '"status":"ok"'
}

determinism() {
    local scattered=("gen:rmat,scale=18,degree=16" "--backend=cusparse,cuda")
    bench "${scattered[@]}" --format=tuned
    expect_record '"variant":"panel"' '"deterministic":false'
    bench "${scattered[@]}" --alg=all --deterministic
    expect_record '"format":"tuned"' '"deterministic":true'
    ! grep -q '"deterministic":false' "$work/records" || fail "--deterministic let one through"
    # The hubs' rows of this square get a block each, which adds in any order unless told not to.
    local square=("gen:rmat,scale=13,degree=16" --op=spgemm --backend=cuda --alg=all)
    bench "${square[@]}"
    expect_record '"alg":"default"' '"status":"ok"' '"deterministic":false'
    expect_record '"alg":"reuse-det"' '"status":"ok"' '"deterministic":true'
    bench "${square[@]}" --deterministic
    expect_record '"alg":"default"' '"status":"ok"' '"deterministic":true'
    expect_no_record '"alg":"reuse-nondet"'
}

# Samples see a band. The 32 last rows would give one warp a thousand diagonals.
bordered_band() {
    awk 'BEGIN {
        n = 320000; print "%%MatrixMarket matrix coordinate pattern general"; print n, n, 4 * n + 896
        for (i = 0; i < n; i++)
            for (k = 0; k < (i < n - 32 ? 4 : 32); k++)
                print i + 1, (i < n - 32 ? i + k : 9973 * k + 37 * (i % 32)) + 1 }' >"$work/a.mtx"
    bench "$work/a.mtx" --backend=cuda --format=tuned
    expect_record '"variant":"\(vector\|tile\|patch\)"'
}

# Values of 1 on a band can be packed, and random ones cannot.
packed_row() {
    awk 'BEGIN {
        n = 400000; print "%%MatrixMarket matrix coordinate pattern general"; print n, n, 8 * n
        for (i = 0; i < n; i++) for (k = 0; k < 8; k++) print i + 1, (i + k * k) % n + 1 }' >"$work/a.mtx"
    bench "$work/a.mtx" --backend=cuda --deterministic
    expect_record '"format":"packed"' '"variant":"[a-z]*+const"' '"deterministic":true' \
        '"depends_on_values":true'
    bench gen:grid,n=40x40x40 --backend=cuda
    expect_no_record '"format":"packed"'
    bench gen:grid,n=40x40x40 --backend=cuda --format=packed
    expect_record '"format":"packed"' '"variant":"[a-z]*",' '"depends_on_values":false'
}

reordered_result() {
    for backend in cusparse cuda; do
        bench "$data/four.mtx" --backend=$backend --x="$data/four_x.mtx" --y="$data/four_y.mtx" \
            --beta=1 --reorder=rcm --save-y="$work/y.mtx"
        expect_y "20 8 51 52"
    done
    bench gen:rmat,scale=12,degree=8 --reorder=none,rcm --convert=device --type=f64,f16
    expect_record '"backend":"cuda"' '"type":"f16"' '"reorder":"rcm"' '"storage_err":0.000[1-9]'
}

storages() {
    bench gen:grid,n=20x20x20,points=27,dof=3 --backend=cusparse,cuda --storage=f32,f16 --alg=all \
        --format=csr,sell,tuned --trans=t
    for alg in patch supernode stencil diagonal stripe; do
        expect_record "\"variant\":\"$alg+f32\"" '"storage_err":[1-9][.0-9]*e-8' '"storage_used":"f32"'
        expect_record "\"variant\":\"$alg+f16\"" '"storage_err":0.000[1-9]' '"storage_used":"f16"'
    done
    expect_record '"variant":"panel"' '"storage":"f32","storage_used":"f64"'
    expect_record '"backend":"cusparse","format":"sell"' '"status":"ok"' '"storage_used":"f32"'
    expect_no_record '"backend":"cusparse".*"status":"ok".*"storage":"f16"'
}

# nvidia-smi is the independent witness.
node_and_energy() {
    local uuid bus limit
    bench gen:grid,n=100x100x100 --backend=cuda --format=tuned --energy
    uuid=$(grep -om 1 'GPU-[-0-9a-f]*' "$work/records") || fail "there is no gpu_uuid"
    IFS=', ' read -r bus limit < <(nvidia-smi --id="$uuid" --format=csv,noheader,nounits \
        --query-gpu=pci.bus_id,enforced.power.limit)
    expect_record '"joules":0\.[0-9]*,"watts":[1-9]' "\"gpu_pci\":\"${bus: -12}\"" \
        '"sm_clock_mhz":[1-9]' "\"power_limit_watts\":${limit%.*}\." '"throttle":"[a-z]'
}

too_large_for_the_gpu() {
    bench gen:uniform,rows=99999,cols=9999999,degree=9 --format=csr,bsr --block=4000 \
        --backend=cusparse,cuda
    expect_record '"status":"no_memory","reason":"bsr needs'
    expect_record '"format":"csr"' '"status":"ok"'
}

expect_no_record() {
    ! grep -q "$1" "$work/records" || fail "a record has $1:" \
        "$(grep -m 1 "$1" "$work/records" | grep -oE '"(backend|format|alg|timing|time_us)":[^,]*' | xargs)"
}

operations() {
    local wide=("gen:uniform,rows=900,cols=1300,degree=7" "--backend=cusparse,cuda")
    bench "${wide[@]}" --trans=h --type=f32,c128 --format=all
    expect_record '"backend":"cusparse","format":"csc"' '"status":"ok"' '"transpose":"native"'
    expect_record '"backend":"cusparse","format":"csr"' '"status":"ok"' '"transpose":"explicit"'
    expect_record '"backend":"cuda","format":"tuned"' '"status":"ok"' '"transpose":"explicit"'
    bench "${wide[@]}" --trans=t --op=spmm --convert=cusparse --deterministic
    expect_record '"format":"coo"' '"status":"ok"' '"deterministic":true' '"transpose":"explicit"'
    expect_record '"backend":"cuda","format":"tuned"' '"status":"ok"' '"deterministic":true'
    bench "${wide[@]}" --op=spgemm --trans=t --convert=host --timing=warm,cold
    expect_record '"timing":"stream"' '"variant":"alg1"' '"status":"ok"' '"workspace":[1-9]'
    expect_record '"backend":"cuda"' '"timing":"stream"' '"status":"ok"' '"c_nnz":[1-9]' \
        '"workspace":[1-9]'
    bench "${wide[@]}" --op=spgemm --b=gen:uniform,rows=900,cols=70000,degree=40 --trans=h \
        --backend=cuda --type=f16,bf16,c64,c128 --index=32,64 --alpha=-0.5
    expect_no_record '"status":"[^o]'
}

# Large enough for the choice to go by the structure.
spmm_layouts() {
    local spmm=(--op=spmm --backend=cuda --format=tuned --deterministic "--layout=row,col" --beta=2)
    bench gen:grid,n=40x40x40,dof=3,points=27 "${spmm[@]}" --type=f32,bf16 --nrhs=1,37
    expect_record '"nrhs":37' '"variant":"supernodes"'
    expect_record '"nrhs":1,' '"variant":"\(supernode\|blocks\)"'
    bench gen:uniform,rows=9000,cols=5000,degree=700 "${spmm[@]}" --nrhs=21
    expect_record '"variant":"stripes"'
    bench gen:grid,n=100x100x100 "${spmm[@]}" --nrhs=6
    expect_record '"layout":"col"' '"variant":"columns"'
    bench gen:grid,n=30x30x30,dof=8 "${spmm[@]}" --format=tuned,bsr --block=8 --type=f16 --nrhs=72
    # `tensor` needs compute capability 8.
    [[ $(nvidia-smi --query-gpu=compute_cap --format=csv,noheader) != 7.* ]] || return 0
    expect_record '"format":"tuned"' '"variant":"tensor"'
    expect_record '"format":"bsr"' '"variant":"tensor"'
}

# Only the values are timed, and the record says so.
spgemm_reuse() {
    bench gen:grid,n=20x20x20 --op=spgemm --backend=cusparse,cuda --alg=reuse-det,reuse-nondet --alpha=2
    for backend in '"backend":"'{cusparse,cuda}'"'; do
        expect_record "$backend" '"variant":"reuse-det-values"' '"status":"ok"' '"deterministic":true'
        expect_record "$backend" '"variant":"reuse-nondet-values"' '"status":"ok"'
    done
    # Only the two buffers that the values need may count as workspace.
    grep reuse "$work/records" | grep -oE '"(products|workspace)":[0-9]+' | cut -d : -f 2 | xargs -n 2 |
        awk '{ print "products, workspace:", $0 } $2 > 12 * $1 { exit 1 }' || fail "the workspace is too large"
    # The whole product and each way of finding the values have a fastest case of their own.
    bench gen:grid,n=20x20x20 --op=spgemm --backend=cusparse,cuda --alg=all --format=fastest
    [[ $(grep -c '"status":"ok"' "$work/records") == 3 && $(grep -c -e -values "$work/records") == 2 ]] ||
        fail "the values alone were compared with whole products"
}

# One row of four entries leaves 31 rows of its slice unread.
sell_bytes() {
    printf '%s\n' "%%MatrixMarket matrix array real general" "1 4" 1 2 3 4 >"$work/a.mtx"
    bench "$work/a.mtx" --backend=cusparse --format=sell --slice=32
    expect_record '"format":"sell"' '"bytes":56,' '"cached":true'
}

cpu_run_leaves_the_gpu() {
    with_module -c '
import os, spbench
spbench.run("gen:dense,n=9", backend="cpu", loops=1)
spbench.plan("gen:dense,n=9", format="fastest", max_time=0.01)
if not os.fork():
    os._exit(spbench.run("gen:dense,n=9", backend="cuda", loops=1)[-1]["status"] != "ok")
assert os.wait()[1] == 0'
}

# With several GPUs, the run is on the last one, and the first must get no context.
run_leaves_other_gpus() {
    with_module -c '
import ctypes, spbench
from concurrent.futures import ThreadPoolExecutor
cuda, count, flags, is_active = ctypes.CDLL("libcuda.so.1"), *(ctypes.c_int() for _ in range(3))
assert cuda.cuInit(0) == 0 and cuda.cuDeviceGetCount(ctypes.byref(count)) == 0
def context_after_run():
    records = spbench.run("gen:dense,n=9", backend="cuda", device=count.value - 1, loops=1)
    context = ctypes.c_void_p()
    assert records[0]["status"] == "ok" and cuda.cuCtxGetCurrent(ctypes.byref(context)) == 0
    return context.value
assert ThreadPoolExecutor(1).submit(context_after_run).result() is None
assert cuda.cuDevicePrimaryCtxGetState(0, ctypes.byref(flags), ctypes.byref(is_active)) == 0
assert is_active.value == (count.value == 1)'
}

# $SPBENCH_CUSPARSE may name a library that has SpMVOp, and then the check cannot be skipped.
# Each case of SpSV also solves an exact system. The arrow is one chain that ends in long rows.
solves() {
    local solve=(--op=spsv --diagonal=dominant) grid=gen:grid,n=300x300x1 alg
    bench gen:arrow,n=20000,width=2 gen:rmat,scale=15,degree=16 "${solve[@]}" --backend=cuda \
        --alg=all --triangle=upper --trans=h --type=f32,c128
    bench $grid "${solve[@]}" --backend=cusparse,cuda --reorder=none,multicolor --trans=t
    expect_record '"backend":"cusparse"' '"status":"ok"' '"transpose":"native"'
    expect_record '"backend":"cuda"' '"timing":"warm"' '"variant":"tiles"' '"levels":599'
    expect_record '"backend":"cuda"' '"timing":"warm"' '"variant":"levels"' '"levels":2'
    for alg in auto tiles; do
        bench $grid "${solve[@]}" --backend=cuda --alg=$alg --save-y="$work/$alg.mtx"
    done
    cmp "$work/auto.mtx" "$work/tiles.mtx" || fail "two solves gave different bits"
}

spmv_op() {
    local code=0 options=("gen:rmat,scale=14,degree=9" --backend=cusparse --format=csr "--type=f64,f32"
        "--alg=op-alg1,op-alg2" ${SPBENCH_CUSPARSE:+"--cusparse=$SPBENCH_CUSPARSE"})
    "$SPBENCH" "${quick[@]}" "${options[@]}" >"$work/records" || code=$?
    if [[ -z ${SPBENCH_CUSPARSE:-} ]] && grep -q '12.8.1 to 12.9.8 only' "$work/records"; then
        skip "this cuSPARSE has no SpMVOp that spbench knows; name another in SPBENCH_CUSPARSE"
    fi
    ((code == 0)) || fail "spbench ${options[*]} exited with $code"
    expect_no_record '"status":"[^o]'
    bench "${options[@]}" --beta=2
    expect_no_record '"status":"[^o]'
    expect_record '"alg":"op-alg2"' '"status":"ok"'
}

# The second matrix takes 2.45 GB of the 3 or 4 that are free, so it would not fit beside the probe.
probe_leaves_room() {
    SPBENCH=$SPBENCH_TESTS/cramped bench gen:dense,n=300 gen:uniform,rows=17500,cols=17500,degree=9 \
        --backend=cusparse --format=bsr --block=100 --timing=warm,cold --loops=1
    expect_record 'n=300' '"peak_gbps":[1-9]'
    expect_record 'rows=17500' '"format":"bsr"' '"timing":"cold"' '"status":"ok"'
}

# For cuSPARSE's alg1, 343 million products do not fit into the memory that is left.
spgemm_falls_back() {
    SPBENCH=$SPBENCH_TESTS/cramped bench gen:dense,n=700 --op=spgemm --backend=cusparse,cuda \
        --alg=default,alg1 --loops=1
    expect_record '"alg":"default"' '"variant":"alg[23]' '"status":"ok"'
    expect_record '"alg":"alg1"' '"status":"no_memory"'
    expect_record '"backend":"cuda"' '"alg":"default"' '"status":"ok"'
}

# Only when named: it needs 100 GB on the host and 60 GB on the GPU.
beyond_32_bits() {
    bench gen:grid,n=432x432x432,points=27 --backend=cusparse,cuda --format=csr,tuned
    expect_record '"nnz":2166720184' '"backend":"cusparse"' '"index":64' '"status":"ok"'
    expect_record '"backend":"cuda","format":"csr"' '"status":"ok"'
    expect_record '"backend":"cuda","format":"tuned"' '"status":"ok"'
}

# Only when named: it needs PyTorch, and 100 GB on the GPU.
plans_beyond_32_bits() {
    with_module "$checkout/tests/gpu/beyond_32_bits.py"
}

fatal_error_keeps_results() {
    local code=0
    "$SPBENCH_TESTS/faulty_products" "${quick[@]}" gen:dense,n=50 gen:dense,n=60 --format=csr \
        --backend=ref,cuda,fatal >"$work/records" || code=$?
    [[ $code == 1 ]] || fail "a fatal error gave exit code $code"
    expect_record 'n=50' '"backend":"cuda"' '"status":"ok"'
    expect_record 'n=50' '"backend":"fatal"' '"status":"failed"' 'illegal'
    expect_record 'n=60' '"backend":"ref"' '"status":"ok"'
    expect_record 'n=60' '"backend":"cuda"' '"status":"failed","reason":"not run'
}

example_plugin() {
    bench gen:rmat,scale=12,degree=8 --plugin="$SPBENCH_TESTS/warp_plugin.so" --beta=2 \
        --backend=warp --timing=warm,cold,stream
    expect_record '"backend":"warp"' '"timing":"warm"' '"status":"ok"' '"deterministic":true'
}

# mistaken EXIT_CODE OPTION...
mistaken() {
    local code=0
    "$SPBENCH" "${@:2}" --plugin="$SPBENCH_TESTS/gpu_mistakes.so" --backend=mistakes \
        >"$work/records" || code=$?
    [[ $code == "$1" ]] || fail "spbench ${*:2} exited with $code"
}

sound_streams() {
    mistaken 0 gen:grid,n=40x40x40 "${quick[@]}" --loops=30 --timing=warm,stream,cold \
        --alg=none,forks_and_joins,default_stream
    expect_record '"alg":"forks_and_joins"' '"timing":"warm"' '"status":"ok"'
}

mistakes_in_each_timing() {
    local wrong='"status":"wrong","reason":"' alg
    for timing in warm stream cold; do
        mistaken 1 gen:grid,n=40x40x40 "${quick[@]}" --loops=30 --timing=$timing \
            --alg=own_stream,half_on_own_stream,never_joins,only_over_nan,keeps_old_x,writes_to_x
        expect_no_record '"status":"ok"'
        for alg in own_stream half_on_own_stream never_joins; do
            expect_record "\"alg\":\"$alg\"" "${wrong}the timer misses some of its work"
        done
        expect_record '"alg":"only_over_nan"' "${wrong}it is right only if y starts as NaN"
        expect_record '"alg":"keeps_old_x"' "${wrong}it keeps an old x"
        expect_record '"alg":"writes_to_x"' "${wrong}it writes to x"
    done
}

check_command() {
    mistaken 1 check --alg=none,own_stream,overruns_y
    expect_record ' none  *ok'
    expect_record 'the timer misses some of its work'
    expect_record 'it writes past the end of y'
    expect_record '2 of 3 kernels failed'
}

library() {
    (cd "$checkout" && "$SPBENCH_TESTS/library" gpu) || fail "the library's tests failed"
    "$SPBENCH_TESTS/cg_gpu" || fail "conjugate gradients did not converge"
}

# A process has one cuSPARSE, so this check has a process of its own.
unaligned_y_in_old_cusparse() {
    with_module - "$SPBENCH_TESTS/old_cusparse.so" <<'END'
import sys, cupy, numpy, spbench
plan = spbench.plan(2 * numpy.eye(5), backend="cusparse", format="csr", cusparse=sys.argv[1])
assert spbench.cusparse_version() == "12.1.0"
for start in (0, 1):
    y = cupy.zeros(6)[start : start + 5]
    assert plan.dot(cupy.arange(5.0), out=y).tolist() == [0, 2, 4, 6, 8]
END
}

python_module() {
    SPBENCH_BACKEND=cuda with_module -m unittest discover -s "$checkout/tests/python"
}

# These tests are also a part of python_module.
python_kernels() {
    SPBENCH_BACKEND=cuda with_module -m unittest discover -s "$checkout/tests/python" -p test_kernels.py
}

# This allocator takes a graph's memory from the graph itself.
python_with_async_allocator() {
    PYTORCH_CUDA_ALLOC_CONF=backend:cudaMallocAsync SPBENCH_BACKEND=cuda with_module -c '
import torch, unittest
assert torch.cuda.get_allocator_backend() == "cudaMallocAsync"
unittest.main(None)' discover -s "$checkout/tests/python" -k '*PyTorch*graph*' -k '*PyTorch*thread*' \
        -k '*PyTorch*stream*'
}

operations_on_collection() {
    local matrices options
    mapfile -t matrices < <(awk 'NR > 1 { print "ss:" $1 }' "$SPBENCH_MATRICES/index.tsv")
    for options in "--trans=h --backend=cusparse,cuda --format=all" \
        "--op=spmm --nrhs=5 --layout=row,col --format=csr,csc,coo,bsr --alg=all" \
        "--op=spmm --trans=h --format=csr,csc,coo,bsr"; do
        # shellcheck disable=SC2086  # several options
        bench "${matrices[@]}" --backend=cusparse --loops=1 $options
        expect_no_record '"backend":"cusparse","format":"\(cs.\|coo\|bsr\)".*"status":"[^o]'
        echo "$(grep -c '"status":"ok"' "$work/records") cases verify with $options"
    done
}

# The square of a matrix with dense rows can outgrow any memory, so the tallest get a thin B.
spgemm_on_collection() {
    local matrices=() name cols spgemm=(--op=spgemm "--backend=cusparse,cuda" --alg=all --loops=1)
    while IFS=$'\t' read -r name _ _ _ _ cols _; do
        if ((cols < 200000)); then
            matrices+=("ss:$name")
        else
            bench "ss:$name" "${spgemm[@]}" "--b=gen:uniform,rows=$cols,cols=$cols,degree=3"
            expect_no_record '"status":"[^o]'
        fi
    done < <(tail -n +2 "$SPBENCH_MATRICES/index.tsv")
    bench "${matrices[@]}" "${spgemm[@]}"
    expect_no_record '"status":"[^o]'
    echo "$(grep -c '"status":"ok"' "$work/records") cases verify with ${spgemm[*]}"
}

products_without_memory() {
    python3 -c "import scipy, cupy" 2>/dev/null || skip "there is no CuPy or no SciPy"
    with_module "$checkout/tests/python/products_at_the_limits.py" Memory
}

# This takes 52 GB, so it runs only when it is named.
product_beyond_32_bits() {
    with_module "$checkout/tests/python/products_at_the_limits.py" Beyond32Bits
}

# The longest come first. The small shapes wait for the GPU every few microseconds, and each wait is
# far longer if another process has had a turn, so they are all in one.
checks=("conformance --small" library "conformance --large --part="{1..4}/4 long_rows)
if python3 -c "import scipy" 2>/dev/null; then
    checks+=(cpu_run_leaves_the_gpu run_leaves_other_gpus python_module)
else
    echo "skipped the Python module: there is no SciPy"
fi
if python3 -c "import scipy, torch" 2>/dev/null; then
    checks+=(python_with_async_allocator)
else
    echo "skipped PyTorch's asynchronous allocator: there is no PyTorch or no SciPy"
fi
if python3 -c "import cupy" 2>/dev/null; then
    checks+=(unaligned_y_in_old_cusparse)
else
    echo "skipped the old cuSPARSE: there is no CuPy"
fi
if [[ -f ${SPBENCH_MATRICES:-}/index.tsv ]]; then
    checks+=(operations_on_collection spgemm_on_collection)
else
    echo "skipped the collection: SPBENCH_MATRICES has no index.tsv"
fi
checks+=(spmm_layouts known_answers conversions_and_timings packed_row
    too_large_for_the_gpu operations solves spgemm_reuse sell_bytes spmv_op fatal_error_keeps_results
    example_plugin sound_streams check_command reordered_result storages node_and_energy)
# These take all of the GPU's memory, or depend on timing, so they run alone.
alone=(spgemm_falls_back probe_leaves_room products_without_memory timed_choice determinism
    bordered_band mistakes_in_each_timing)
if (($# > 0)); then
    checks=()
    alone=("$@")
fi
for check in "${checks[@]}"; do
    # shellcheck disable=SC2086  # A check may have arguments.
    start_job $check
done
for check in "${alone[@]}"; do
    wait
    # shellcheck disable=SC2086  # A check may have arguments.
    start_job $check
done
finish_jobs
