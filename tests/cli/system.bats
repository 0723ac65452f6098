#!/usr/bin/env bats
# shellcheck disable=SC2030,SC2031 # Tests are subshells.
# What spbench makes of the machine's load, limits and caches, which are all files here.
load common

# system FILE LINE...
system() {
    export FAKE_ROOT=$PWD/root SPBENCH=$SPBENCH_TESTS/fake_system
    mkdir -p "root/${1%/*}"
    printf '%s\n' "${@:2}" >"root/$1"
}

# With one sample a time has no noise.
table() {
    "$SPBENCH" --loops=1 --warmup=0 --format=csr "$@"
}

@test "a time taken while threads waited for a core is marked, and only such a time" {
    system proc/self/task/7/schedstat "5 9000000000000 1"
    run -0 table gen:dense,n=6 --backend=ref,starved
    [[ $output != *busy* && $output != *"?"* && $output != *uncertain* ]]
    export FAKE_WAIT_NS=1e12
    run -0 table gen:dense,n=6 --backend=ref,starved
    [[ $output == *"the CPU is busy: threads waited for a core up to 100% of the time"* ]]
    [[ $(grep '[0-9]? ' <<<"$output" | cut -d ' ' -f 1) == starved ]]
    [[ $(records gen:dense,n=6 --backend=ref,starved | fields cpu_wait status) == "0.0/ok 1.0/ok" ]]
    rm -r root/proc
    [[ $(records gen:dense,n=6 --backend=ref | fields cpu_wait cpu_quota) == null/null ]]
}

@test "the tightest CPU quota counts, in either version of control groups" {
    quota() { records gen:dense,n=2 --backend=ref | fields cpu_quota; }
    system proc/self/cgroup 0::/slurm/job
    system sys/fs/cgroup/slurm/job/cpu.max "max 100000"
    [[ $(quota) == null ]]
    system sys/fs/cgroup/slurm/cpu.max "75000 50000"
    [[ $(quota) == 1.5 ]]
    system proc/self/cgroup 5:cpuset:/other 4:cpuacct,cpu:/docker/a:b 0::/
    system sys/fs/cgroup/cpu/docker/a:b/cpu.cfs_quota_us -1
    system sys/fs/cgroup/cpu/docker/a:b/cpu.cfs_period_us 100000
    [[ $(quota) == null ]]
    system sys/fs/cgroup/cpu/cpu.cfs_quota_us 400000
    system sys/fs/cgroup/cpu/cpu.cfs_period_us 100000
    [[ $(quota) == 4.0 ]]
    system sys/fs/cgroup/cpu/docker/a:b/cpu.cfs_quota_us 50000
    [[ $(quota) == 0.5 ]]
}

@test "a quota is named and limits the default threads; more than it allows get a warning" {
    system proc/self/cgroup 0::/
    system sys/fs/cgroup/cpu.max "150000 100000"
    run -0 table gen:dense,n=200 --backend=cpu
    [[ $output == *"limited to 1.5 cores by a quota"*"threads exceed the CPU quota"*"cpu x2"* ]]
    unset OMP_NUM_THREADS
    run -0 table gen:dense,n=200 --backend=cpu
    [[ $output == *"limited to 1.5 cores"* && $output != *exceed* && $output != *"cpu x"* ]]
}

@test "a memory limit counts, less what is in use, in either version of control groups" {
    refused_with() {
        run -4 records gen:dense,n=5000 --backend=ref
        [[ $output == *"but $1 is available"* ]]
    }
    system proc/self/cgroup 0::/job/step
    system sys/fs/cgroup/job/step/memory.max max
    system sys/fs/cgroup/job/memory.max 90000000
    system sys/fs/cgroup/job/memory.stat "anon 10000000" "file 70000000"
    refused_with "80 MB"
    system sys/fs/cgroup/job/memory.stat "anon 10000000" "shmem_thp 1" "shmem 5000000"
    refused_with "75 MB"
    system proc/self/cgroup 4:memory:/job/step 0::/
    system sys/fs/cgroup/memory/job/step/memory.limit_in_bytes 9223372036854771712
    system sys/fs/cgroup/memory/job/memory.limit_in_bytes 70000000
    system sys/fs/cgroup/memory/job/memory.stat "rss 1" "total_rss_huge 2" "total_rss 10000000"
    refused_with "60 MB"
    system sys/fs/cgroup/memory/job/memory.stat "shmem 1" "total_rss 10000000" "total_shmem 5000000"
    refused_with "55 MB"
    system sys/fs/cgroup/memory/memory.stat "hierarchical_memory_limit 50000000"
    refused_with "50 MB"
}

@test "a small product gets fewer threads, unless --threads is given" {
    used() { records --backend=cpu --format=csr "$@" | fields threads threads_used; }
    [[ $(used gen:dense,n=6 gen:dense,n=200) == "2/1 2/2" ]]
    [[ $(used gen:dense,n=6 --threads=2) == 2/2 ]]
    [[ $(used gen:dense,n=30 --op=spmm --nrhs=1,64) == "2/1 2/2" ]]
    [[ $(used gen:dense,n=6 gen:dense,n=30 --op=spgemm) == "2/1 2/2" ]]
}

@test "threads that OpenMP does not give are not counted" {
    used() { records gen:dense,n=200 --backend=cpu --format=csr,coo --threads=4 | fields threads threads_used; }
    [[ $(used) == 4/4 && $(OMP_THREAD_LIMIT=3 used) == 4/3 && $(OMP_THREAD_LIMIT=1 used) == 4/1 ]]
    [[ $(OMP_MAX_ACTIVE_LEVELS=0 used) == 4/1 ]]
    # A dynamic team has no more threads than cores.
    core=$(grep -oP 'Cpus_allowed_list:\s*\K\d+' /proc/self/status)
    [[ $(OMP_DYNAMIC=true taskset -c "$core" "$SPBENCH" gen:dense,n=200 --backend=cpu --format=csr \
        --threads=4 --loops=3 --output=json | fields threads_used) == 1 ]]
}

@test "threads that do not fit the process's limits are refused" {
    [[ -z ${SPBENCH_SANITIZED:-} ]] || skip "the sanitizers need more address space"
    for command in "gen:dense,n=9" "info gen:dense,n=9" "convert gen:dense,n=9 out.mtx"; do
        # shellcheck disable=SC2086
        run -4 prlimit --as=2000000000 --stack=8388608 "$SPBENCH" $command --threads=512
        [[ $output == *"ask for fewer with --threads" && $output != *plug-in* ]]
    done
    OMP_STACKSIZE="1 g" run -4 prlimit --as=2000000000 "$SPBENCH" gen:dense,n=9 --threads=4
    [[ $output == *"cannot start 4 threads"*"room for 2;"* ]]
}

@test "the table says when the matrix fits the CPU's cache" {
    while read -r _ _ cpu; do
        system "sys/devices/system/cpu/cpu$cpu/cache/index3/size" 64K
    done < <(grep ^processor /proc/cpuinfo)
    [[ $(table gen:dense,n=20 --backend=ref) == *" cache "*"--timing=cold"* ]]
    [[ $(table gen:dense,n=20 --backend=ref | grep ^ref) != *%* ]]
    [[ $(records gen:dense,n=20 --backend=ref | fields cached) == true ]]
    for case in gen:dense,n=2000 "gen:dense,n=20 --timing=cold"; do
        # shellcheck disable=SC2086
        [[ $(records $case --backend=ref | fields cached) == false ]]
    done
}
