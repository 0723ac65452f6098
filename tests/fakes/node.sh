#!/usr/bin/env bash
# Stands in for spbench on a node with several GPUs. Its sweeps are those of $REAL on the CPU, with
# the times and the node's fields replaced. $FAKE_GPUS has a word for each GPU: MODEL:RUN[/RUN],
# where a RUN is the time of every case, TIME+SPMM_TIME, or one of wrong, lost and full.
set -euo pipefail
read -ra gpus <<<"$FAKE_GPUS"

if [[ $* == "list --fields=device,gpu" ]]; then
    for number in "${!gpus[@]}"; do
        printf '%s\t%s\n' "$number" "${gpus[number]%%:*}"
    done
    exit
fi
[[ $* != "list --fields=cusparse" ]] || exec printf %s "${FAKE_CUSPARSE-12.6.3}"
[[ $1 == sweep ]] || exec "$REAL" "$@"

gpu=${CUDA_VISIBLE_DEVICES#fake-} results=${2#*=}
echo "$gpu ${*:6}" >>sweeps
IFS=/ read -ra runs <<<"${gpus[gpu]#*:}"
run=${runs[$(grep -c "^$gpu " sweeps) - 1]:-${runs[0]}}
program=$REAL cases=("--backend=ref,cpu" --threads=1 --loops=1 --warmup=0)
case $run in
lost) echo "spbench: the GPU has fallen off the bus" >&2 && exit 4 ;;
wrong) program=$SPBENCH_TESTS/faulty cases=(--backend=faulty "--alg=sound,skips-a-row" --loops=1) ;;
full) program=$SPBENCH_TESTS/faulty cases=(--backend=faulty "--alg=sound,lacks-memory" --loops=1) ;;
esac

# The set's own lines and options, on tiny matrices.
sed -E 's/n=[0-9]+x[0-9]+x([0-9]+)/n=2x2x\1/; s/scale=[0-9]+/scale=5/' "$4" >small.set

# Each distinct sweep runs once for a file of tests.
kept=$BATS_FILE_TMPDIR/$(cat small.set - <<<"${*:5} ${cases[*]}" | cksum)
if [[ ! -e $kept.status ]]; then
    status=0
    CUDA_VISIBLE_DEVICES=-1 "$program" sweep --results="$kept" "$3" small.set "${@:5}" "${cases[@]}" || status=$?
    echo $status >"$kept.status"
fi
[[ ! -e $kept ]] || cp "$kept" "$results"
[[ $run == [0-9]* ]] || run=100
limit=$((${run%+*} > 100 ? 350 : 700))
sed -Ei "s/(\"time(_min)?_us\":)[0-9][^,]*/\1${run%+*}/g
    /\"op\":\"spmm\"/ s/(\"time(_min)?_us\":)[0-9][^,]*/\1${run#*+}/g
    s/(\"(noise|cpu_wait|device)\":)[^,]*/\10/g
    s/(\"gpu_uuid\":)[^,]*/\1\"GPU-abc$gpu\"/; s/(\"gpu_pci\":)[^,]*/\1\"00000000:1$gpu:00.0\"/
    s/(\"gpu\":)[^,]*/\1\"${gpus[gpu]%%:*}\"/
    s/(\"power_limit_watts\":)[^,]*/\1$limit/" "$results"
exit "$(<"$kept.status")"
