#!/usr/bin/env bats
# shellcheck disable=SC2154  # run sets $stderr
# What records say of the node, --energy, and NVTX ranges: on a fake GPU with a fake NVML.
load common

on_fake() {
    LD_LIBRARY_PATH=$SPBENCH_TESTS/nvml "$SPBENCH_TESTS/fake_gpu" gen:dense,n=60 --backend=fake \
        --loops=3 --warmup=0 --output=json "$@"
}

node=(gpu_uuid gpu_pci max_sm_clock_mhz max_memory_clock_mhz power_limit_watts ecc mig)
clocks=(sm_clock_mhz memory_clock_mhz throttle)

@test "a record names the host, and the GPU that --device chose" {
    run -0 --separate-stderr on_fake
    [[ $(fields host <<<"$output") == "$(uname -n)" && -z $stderr ]]
    [[ $(fields "${node[@]}" <<<"$output") == GPU-first/0000:01:00.0/1980/2619/700.0/true/false ]]
    [[ $(fields "${clocks[@]}" joules watts <<<"$output") == 1900/2600/none/null/null ]]
    [[ $(on_fake --device=1 | fields "${node[@]}") == GPU-second/0000:02:00.0/1980/2619/350.5/false/true ]]
}

@test "a CPU case has no clocks, and a run without a GPU has no GPU" {
    [[ $(on_fake --backend=ref,fake | fields backend gpu_uuid throttle) == \
        "ref/GPU-first/null fake/GPU-first/none" ]]
    [[ $(on_fake --backend=ref | fields host gpu_uuid gpu_pci ecc) == "$(uname -n)/null/null/null" ]]
}

@test "throttling that comes and goes during the timing is recorded, for that case alone" {
    FAKE_NVML_REASONS=0x25 run -0 --separate-stderr on_fake --loops=60000 --timing=stream,warm
    [[ ${lines[0]} == *'"sm_clock_mhz":900,'*'"throttle":"power_cap,sw_thermal"'* ]]
    [[ $(fields "${clocks[@]}" <<<"${lines[1]}") == 1900/2600/none ]]
    [[ $stderr == *"the GPU is throttled by heat, so times may be too long; "*--device ]]
}

@test "clocks that the owner has set are recorded without a warning, from an older driver too" {
    FAKE_NVML_LACKS=nvmlDeviceGetCurrentClocksEventReasons FAKE_NVML_REASONS=2 \
        run -0 --separate-stderr on_fake --timing=stream,warm
    [[ $output == *'"throttle":"clock_setting"'* && -z $stderr ]]
}

@test "a shared GPU gets one warning" {
    FAKE_NVML_USERS=3 run -0 --separate-stderr on_fake --type=f64,f32
    [[ $stderr == "spbench: warning: gen:dense,n=60: the GPU is shared with 2 other processes, so times may be too long; "*--device ]]
}

@test "under MIG, only the processes on this instance share it" {
    FAKE_NVML_USERS=1 run -0 --separate-stderr on_fake --device=1
    [[ -z $stderr ]]
    FAKE_NVML_USERS=2 run -0 --separate-stderr on_fake --device=1
    [[ $stderr == *"shared with 1 other process,"* ]]
    FAKE_NVML_USERS=1 FAKE_NVML_HOST_IDS=1 run -0 --separate-stderr on_fake --device=1
    [[ -z $stderr ]]
    FAKE_NVML_USERS=200 run -0 --separate-stderr on_fake
    [[ $stderr == *"shared with 199 other processes,"* ]]
}

@test "a GPU case that outgrows the L2 cache, or is cold, is not cached" {
    [[ $(on_fake | fields cached) == false ]]
    [[ $(on_fake gen:dense,n=6 --timing=warm,cold | fields rows timing cached) == *"6/warm/true 6/cold/false" ]]
}

@test "what NVML does not know is null, and the rest stays" {
    FAKE_NVML_LACKS="nvmlDeviceGetUUID nvmlDeviceGetEccMode nvmlDeviceGetClockInfo" run -0 on_fake
    [[ $(fields "${node[@]}" "${clocks[@]}" <<<"$output") == \
        null/0000:01:00.0/1980/2619/700.0/null/false/null/null/none ]]
    FAKE_NVML_LACKS=nvmlInit_v2 run -0 on_fake
    [[ $(fields "${node[@]}" "${clocks[@]}" <<<"$output") == \
        null/0000:01:00.0/null/null/null/null/null/null/null/null ]]
}

# The bounds only show that units and counts are right: a busy machine moves both figures.
@test "--energy gives watts and joules for GPU cases that are not cold" {
    FAKE_NVML_WATTS=300 run -0 on_fake --energy --backend=ref,fake --timing=warm,cold --loops=3000
    [[ $(grep -c '"joules":null,"watts":null' <<<"$output") == 3 ]]
    fields watts joules time_min_us <<<"${lines[2]}" |
        awk -F / '{ ratio = $2 / $1 / $3 * 1e6; exit !($1 > 150 && $1 < 600 && ratio > 0.2 && ratio < 50) }'
}

@test "without a counter that works, --energy says why and leaves null" {
    for lack in "nvmlDeviceGetTotalEnergyConsumption:this GPU has no energy counter" \
        "nvmlInit_v2:libnvidia-ml.so.1 is missing" ":counter failed or stood still"; do
        FAKE_NVML_LACKS=${lack%%:*} run -0 --separate-stderr on_fake --energy
        [[ $stderr == *"${lack#*:}"* && $(fields status joules watts <<<"$output") == ok/null/null ]]
    done
    run -0 --separate-stderr records gen:dense,n=4 --energy --backend=ref
    [[ $stderr == *"the energy is left out: only a GPU's is measured"* ]]
    run -2 records gen:dense,n=4 --energy --timing=cold
    [[ $output == *"--energy needs warm or stream timing"* ]]
}

@test "ranges name each phase and case" {
    FAKE_RANGES=ranges FAKE_NVML_WATTS=1 on_fake --timing=stream,cold --energy --reorder=rcm
    [[ $(<ranges) == "read()reorder()reference()spmv f64 i32 rcm(fake csr(setup()verify()stream()energy()audit()cold()audit()audit()probe()))" ]]
    FAKE_RANGES=ranges on_fake --backend=cpu --op=spmm --nrhs=2 --format=bsr --block=3 --type=f32
    [[ $(<ranges) == *"reference()spmm f32 i32 nrhs2 row(cpu bsr 3(setup()"* ]]
}

@test "a case that fails closes its ranges" {
    FAKE_RANGES=ranges run on_fake --format=sell
    [[ $(<ranges) == *"(fake sell 32(setup()))" ]]
}

@test "the declarations of NVML agree with NVIDIA's header" {
    # From the toolkit, or from the wheel nvidia-nvml-dev.
    local wheel root=$BATS_TEST_DIRNAME/../..
    wheel=$(python3 -c 'import nvidia; print(*nvidia.__path__)' 2>/dev/null) || wheel=
    header=$(find ${SPBENCH_CUDA_INCLUDE:+"$SPBENCH_CUDA_INCLUDE/"} ${wheel:+"$wheel"} /dev/null -name nvml.h | tail -n 1)
    needs test -n "$header"
    cc -fsyntax-only -I"$root/src" -isystem "${header%/*}" "$root/tests/nvml/prototypes.c"
}
