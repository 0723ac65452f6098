#!/usr/bin/env bash
# spbench sweep, on one GPU or on several. docs/sweep.md is the manual.
set -euo pipefail
# shellcheck source=scripts/common.bash
source "$(dirname "$(realpath "$0")")/common.bash"

gpus=() arguments=()
while (($#)) && [[ $1 != -- ]]; do
    used=1
    case $1 in
    --gpus | --gpus=*)
        read_option "$@"
        read_gpu_list "$value"
        ;;
    --help | -h)
        cat <<EOF
Usage: $0 [--gpus=LIST] --results=FILE [--timeout=SECONDS] [--shard=I/N] [--retry]
       INPUT... [-- options]

Runs spbench sweep. With several GPUs, GNU parallel starts one sweep on each, and they share the work.
The program is \$SPBENCH, else the checkout's build, else spbench on PATH. See also spbench help sweep.
EOF
        exit
        ;;
    *) arguments+=("$1") ;;
    esac
    shift "$used"
done
find_spbench
sweep=("$SPBENCH" sweep "${arguments[@]}" "$@")
((${#gpus[@]})) || exec "${sweep[@]}"

# The numbers count the GPUs that this process may see, as spbench list does.
gpu_count=$("$SPBENCH" list --fields=device | wc -l)
devices=()
for gpu in "${gpus[@]}"; do
    # A sweep that missed its GPU would go on with the CPU cases alone, and call them finished.
    ((gpu_count == 0 || gpu < gpu_count)) || die 4 "--gpus: there is no GPU $gpu; see spbench list"
    device=$(device_of_gpu "$gpu")
    [[ " ${devices[*]} " == *" $device "* ]] || devices+=("$device")
done
[[ -z ${CUDA_VISIBLE_DEVICES+set} || -n $CUDA_VISIBLE_DEVICES ]] ||
    die 4 "--gpus: CUDA_VISIBLE_DEVICES is empty, which hides every GPU"
((${#devices[@]} > 1)) || CUDA_VISIBLE_DEVICES=${devices[0]} exec "${sweep[@]}"

command -v parallel >/dev/null || die 4 "several GPUs need GNU parallel (Debian's package: parallel)"
# The command travels in the environment, where parallel cannot take a file's name for one of its
# own {...} patterns. Each sweep dies with parallel, even after kill -9. All end with the same summary,
# which only the first prints.
SWEEP_COMMAND=$(printf '%q ' "${sweep[@]:0:2}" --die-with-parent "${sweep[@]:2}")
export SWEEP_COMMAND PARALLEL_SHELL=$BASH
# shellcheck disable=SC2016 # parallel's shell expands it.
exec parallel --plain --jobs "${#devices[@]}" --halt soon,fail=1 --line-buffer --tagstring 'GPU {}' \
    '(({#} == 1)) || exec >/dev/null; export CUDA_VISIBLE_DEVICES={}; eval "exec $SWEEP_COMMAND"' ::: "${devices[@]}"
