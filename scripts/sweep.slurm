#!/usr/bin/env bash
# A sweep as a Slurm job array, a shard for each task. From the checkout's root:
#
#   sbatch --array=1-8 --gpus=1 scripts/sweep.slurm FOLDER INPUT... [-- options]
#
# Task I of N appends to FOLDER/shard-I-of-N.jsonl. Submitting it again resumes, also with only
# some of the tasks, such as --array=3.
#SBATCH --job-name=spbench
#SBATCH --ntasks=1
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

refuse() {
    echo "sweep.slurm: $*" >&2
    exit 2
}

if [[ -z ${SLURM_ARRAY_TASK_ID:-} || $# -lt 2 || $1 == -* ]]; then
    refuse "usage: sbatch --array=1-N scripts/sweep.slurm FOLDER INPUT... [-- options]"
fi
folder=$1 lowest=${SLURM_ARRAY_TASK_MIN:?} highest=${SLURM_ARRAY_TASK_MAX:?}

# Slurm describes only this submission, so the folder keeps the first one's range. It is the target
# of a link, which is made in one step whichever task comes first.
if [[ ! -L $folder/.array ]]; then
    ((highest - lowest + 1 == SLURM_ARRAY_TASK_COUNT && (highest > lowest || lowest <= 1))) ||
        refuse "a folder without .array needs the whole array, with no gaps, such as --array=1-8"
    mkdir -p "$folder"
    ln -sT "$lowest-$highest" "$folder/.array" 2>/dev/null || [[ -L $folder/.array ]] ||
        refuse "cannot write to the folder"
fi
[[ $(readlink "$folder/.array") =~ ^([0-9]+)-([0-9]+)$ ]] || refuse "the folder's .array is damaged"
first=${BASH_REMATCH[1]} last=${BASH_REMATCH[2]}
((lowest >= first && highest <= last)) ||
    refuse "the folder was begun with --array=$first-$last: name tasks of that, or another folder"
shard=$((SLURM_ARRAY_TASK_ID - first + 1)) shards=$((last - first + 1))
echo "sweep.slurm: shard $shard of $shards, as in --array=$first-$last" >&2

# Slurm runs a copy of this file, so $0 does not lead to the checkout.
[[ -x build/spbench ]] && usual=build/spbench || usual=spbench
exec "${SPBENCH:-$usual}" sweep --results="$folder/shard-$shard-of-$shards.jsonl" \
    --shard="$shard/$shards" "${@:2}"
