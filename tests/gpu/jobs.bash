# Runs a GPU test's jobs side by side. Processes take turns on a GPU, so only their work on the
# host overlaps.

# Threads that spin would take the cores from the other jobs.
export OMP_WAIT_POLICY=passive
logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT
started=0
# What a job writes here is seen at once, and so also if the run is killed.
exec 3>&1
# A job exits with this code if the machine lacks what it needs.
readonly SKIPPED=77

# start_job FUNCTION ARGUMENT... waits for a free core, and gives the job the empty folder $work.
# A job's output is printed in one piece when it ends.
start_job() {
    while (($(jobs -pr | wc -l) >= $(env -u OMP_NUM_THREADS nproc))); do wait -n || true; done
    work=$logs/$((++started))
    mkdir "$work"
    run_job "$@" &
}

run_job() {
    local start=$SECONDS verdict=ok
    # In a condition, the job would run without `set -e`.
    "$@" >"$work/output" 2>&1 &
    wait $! || case $? in
    "$SKIPPED") verdict=skipped ;;
    *) verdict=FAILED && echo "$*" >>"$logs/failures" ;;
    esac
    echo "$verdict $* in $((SECONDS - start)) s, at $SECONDS s" >>"$work/output"
    cat "$work/output"
}

finish_jobs() {
    wait
    [[ -e $logs/failures ]] || return 0
    sed 's/^/failed: /' "$logs/failures" >&2
    return 1
}
