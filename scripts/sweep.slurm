#!/usr/bin/env bash
# A sweep as a Slurm job array, a shard for each task. From the checkout's root:
#
#   sbatch --array=1-8 --gpus=1 scripts/sweep.slurm FOLDER INPUT... [-- options]
#
# Task I of N appends to FOLDER/shard-I-of-N.jsonl. Submitting it again resumes.
#SBATCH --job-name=spbench
#SBATCH --ntasks=1
#SBATCH --requeue
set -euo pipefail

refuse() {
    echo "sweep.slurm: $*" >&2
    exit 2
}

if [[ -z ${SLURM_ARRAY_TASK_ID:-} || $# -lt 2 || $1 == -* ]]; then
    refuse "usage: sbatch --array=1-N scripts/sweep.slurm FOLDER INPUT... [-- options]"
fi
shard=$((SLURM_ARRAY_TASK_ID - ${SLURM_ARRAY_TASK_MIN:?} + 1)) shards=$SLURM_ARRAY_TASK_COUNT
((SLURM_ARRAY_TASK_MAX - SLURM_ARRAY_TASK_MIN + 1 == shards)) ||
    refuse "the array must have no gaps, such as --array=1-8"

# Slurm runs a copy of this file, so $0 does not lead to the checkout.
mkdir -p "$1"
[[ -x build/spbench ]] && usual=build/spbench || usual=spbench
exec "${SPBENCH:-$usual}" sweep --results="$1/shard-$shard-of-$shards.jsonl" \
    --shard="$shard/$shards" "${@:2}"
