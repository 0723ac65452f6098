#!/usr/bin/env bash
# Checks and times generated matrices on every GPU of a node, and names any that is wrong or slow.
# It needs only bash, awk, common.bash and spbench. docs/jobs/accept-node.md is the manual.
set -euo pipefail
# shellcheck source=scripts/common.bash
source "$(dirname "$(realpath "$0")")/common.bash"

usage() {
    cat <<EOF
Usage: $0 [--gpus=LIST] [--baseline=FILE|FOLDER] [--results=FOLDER] [--set=FILE]
       [--timeout=SECONDS] [--threshold=PERCENT] [--mean=PERCENT] [--strict] [-- options]

  --gpus=LIST        the GPUs that must be there, numbered as in spbench list (default: all
                     that are present, or in the baseline's folder)
  --baseline=FILE    compare each GPU with these records, instead of with the fastest of its model
  --baseline=FOLDER  compare each with its own records in an earlier --results
  --results=FOLDER   keep GPU N's records as gpu-N.jsonl, and its verdict as JUnit in gpu-N.xml
  --set=FILE         other matrices, as a set file
  --timeout=SECONDS  for each matrix (default: ${option[--timeout]})
  --threshold, --mean and --strict are spbench compare's (default: ${option[--threshold]}, ${option[--mean]} and off)

The program is \$SPBENCH, else the checkout's build, else spbench on PATH.
EOF
}

# Each line leans on another part of the GPU.
usual_set() {
    cat <<'EOF'
# The memory's bandwidth
gen:grid,n=112x112x112,points=27 --format=csr,tuned
# Scattered reads through the L2, in rows of very unequal length
gen:rmat,scale=20,degree=16 --format=csr,tuned
# The multiprocessors' clock: this one fits the L2 of an A100
gen:grid,n=32x32x32,points=27 --format=csr,tuned --type=f64,f32
# Arithmetic
gen:grid,n=24x24x24,points=27,dof=4 --format=csr --op=spmm --nrhs=16 --type=f64,f32
EOF
}

# Sets `model` and `backends`, and `gpus` to those that must be there.
survey_node() {
    local listing number numbers=() name file
    listing=$("$SPBENCH" list --fields=device,gpu) || exit
    [[ -n $listing ]] || die 4 "there is no GPU; spbench list says why"
    while IFS=$'\t' read -r number name; do
        model[number]=$name numbers+=("$number")
    done <<<"$listing"
    for file in ${option[--baseline]:+"${option[--baseline]}"/gpu-*.jsonl}; do
        [[ ! $file =~ /gpu-(0|[1-9][0-9]{0,3})\.jsonl$ ]] || numbers+=("${BASH_REMATCH[1]}")
    done
    ((${#gpus[@]})) || gpus=("${numbers[@]}")
    mapfile -t gpus < <(printf '%s\n' "${gpus[@]}" | sort -nu)
    backends=cusparse,cuda
    if [[ -z $("$SPBENCH" list --fields=cusparse) && ${benchmark_options[*]} != *--cusparse* ]]; then
        say "cuSPARSE was not found, so only spbench's own kernels run"
        backends=cuda
    fi
}

baseline_of() {
    local baseline=${option[--baseline]}
    [[ ! -d $baseline ]] || baseline+=/gpu-$1.jsonl
    printf '%s\n' "$baseline"
}

# Finds what would otherwise fail only after the GPUs have run.
check_files() {
    local gpu other baseline results=${option[--results]}
    compare --version >/dev/null || exit
    [[ -z ${option[--set]} || ${option[--set],,} == *.set ]] || die 2 "--set: its name must end in .set"
    [[ -z $results ]] || { mkdir -p -- "$results" && [[ -w $results ]]; } ||
        die 4 "$results: cannot write to this folder"
    [[ -n ${option[--baseline]} ]] || return 0
    for gpu in "${gpus[@]}"; do
        [[ -n ${model[gpu]-} ]] || continue
        baseline=$(baseline_of "$gpu")
        [[ -f $baseline ]] || die 2 "$baseline: there is no such baseline"
        compare -- "$baseline" "$baseline" >/dev/null 2>&1 ||
            die 2 "$baseline: a baseline needs verified cases, and no wrong one; see spbench compare"
        for other in "${gpus[@]}"; do
            [[ -z $results || ! $baseline -ef $results/gpu-$other.jsonl ]] ||
                die 2 "$baseline: the results would replace the baseline"
        done
    done
}

# Prints the cases that should have run and did not, or that gave a wrong result.
faults_of() {
    fields status,matrix,backend,format,type,reason "$1" | awk -F '\t' '
        $1 !~ /^(ok|unsupported)$/ || $3 == "-" { print $1, $2, $3, $4, $5 ":", $6 }'
}

# Replaces the GPU's records, and gives it a verdict if the run was not sound. With
# --deterministic no kernel picks its layout by timing, so every GPU runs the same code.
measure() {
    local gpu=$1 records=$work/gpu-$1.jsonl status=0 start=$SECONDS
    : >"$records"
    verdict[gpu]=
    CUDA_VISIBLE_DEVICES=$(device_of_gpu "$gpu") "$SPBENCH" sweep --results="$records" \
        --timeout="${option[--timeout]}" "$set" -- --backend="$backends" --deterministic \
        --max-time=0.25 "${benchmark_options[@]}" >/dev/null 2>"$work/messages" || status=$?
    ((status != 2)) || { cat "$work/messages" >&2 && exit 2; }
    say "GPU $gpu took $((SECONDS - start)) s"
    identity[gpu]=${identity[gpu]:-$(fields gpu_pci,gpu_uuid "$records" | sed -n '1 { s/^/, /; s/\t/, /p }')}
    details[gpu]=$(faults_of "$records")
    if [[ $'\n'${details[gpu]} == *$'\n'wrong\ * ]]; then
        verdict[gpu]="WRONG: a result is not right"
    elif [[ -n ${details[gpu]} ]] || ((status)); then
        verdict[gpu]="FAILED: not every case could run"
        details[gpu]=${details[gpu]:-$(<"$work/messages")}
    fi
    unsound[gpu]=${verdict[gpu]:+yes}
}

# mean_ratio OLD NEW: prints the geometric mean of NEW's times over OLD's, or - if there is none.
mean_ratio() {
    "$SPBENCH" compare --fields=mean_ratio -- "$1" "$2" 2>/dev/null || true
}

# Prints the fastest other GPU of this model that ran soundly. A median would hide a slow majority.
fastest_sibling() {
    local other fastest=
    for other in "${gpus[@]}"; do
        [[ $other != "$1" && ${model[other]-} == "${model[$1]}" && -z ${unsound[other]} ]] || continue
        [[ -n $fastest && $(mean_ratio "$work"/gpu-{"$fastest","$other"}.jsonl) != 0.* ]] || fastest=$other
    done
    printf '%s' "$fastest"
}

# Sets the GPU's `reference`, `verdict` and `details`.
judge_speed() {
    local gpu=$1 records=$work/gpu-$1.jsonl reference_name="the baseline" code=0 sibling times inconclusive other_model
    reference[gpu]=$(baseline_of "$gpu") details[gpu]=
    if [[ -z ${option[--baseline]} ]]; then
        sibling=$(fastest_sibling "$gpu")
        reference[gpu]=${sibling:+$work/gpu-$sibling.jsonl} reference_name="GPU $sibling"
    fi
    verdict[gpu]="right, but without a sibling or a --baseline its speed is not judged"
    [[ -n ${reference[gpu]} ]] || return 0
    details[gpu]=$(compare -- "${reference[gpu]}" "$records" 2>&1) || code=$?
    times=$(mean_ratio "${reference[gpu]}" "$records" | LC_ALL=C awk '{ printf "%.3f", $1 }')
    case $code in
    0) verdict[gpu]="ok: $times times as long as $reference_name" details[gpu]= ;;
    3) verdict[gpu]="SLOW: $times times as long as $reference_name" ;;
    4) verdict[gpu]="FAILED: its times are too uncertain to compare with $reference_name" ;;
    *) verdict[gpu]="FAILED: it lacks cases that $reference_name has" ;;
    esac
    inconclusive=$(compare --fields=verdict -- "${reference[gpu]}" "$records" 2>/dev/null | grep -cx inconclusive) || true
    ((inconclusive == 0)) || verdict[gpu]+=", with $inconclusive inconclusive"
    other_model=$(fields gpu "${reference[gpu]}" | sed -n 1p)
    [[ ${other_model:-${model[gpu]}} == "${model[gpu]}" ]] || verdict[gpu]+=", which is of another model: $other_model"
    [[ -z ${ran_again[gpu]-} || $code != 0 ]] || verdict[gpu]+=", after a slow first run"
}

# One process can be slow by chance, so a GPU is called slow only if a second run is too. That run
# may change the others' reference, so all are judged anew until none has to run again.
judge_all() {
    local gpu suspects
    while :; do
        suspects=()
        for gpu in "${gpus[@]}"; do
            [[ -n ${unsound[gpu]} ]] || judge_speed "$gpu"
            [[ ${verdict[gpu]} != SLOW* || -n ${ran_again[gpu]-} ]] || suspects+=("$gpu")
        done
        ((${#suspects[@]})) || return 0
        for gpu in "${suspects[@]}"; do
            say "GPU $gpu seems slow, and runs again"
            ran_again[gpu]=yes
            measure "$gpu"
        done
    done
}

title_of() {
    printf 'GPU %s: %s%s' "$1" "${model[$1]:-absent}" "${identity[$1]-}"
}

# Compares the kept records, whose names are the same in every run. A GPU that has no reference is
# compared with itself.
junit_of() {
    local gpu=$1 records=${option[--results]}/gpu-$1.jsonl old=${reference[$1]-} failure=
    [[ -f $records ]] || records=/dev/null
    [[ ! ${verdict[gpu]} =~ ^(WRONG|FAILED) ]] || failure="$(title_of "$gpu"): ${verdict[gpu]}. ${details[gpu]-}"
    [[ -z ${unsound[gpu]} && -n $old ]] || old=$records
    compare --output=junit ${failure:+"--failure=${failure//$'\n'/; }"} \
        -- "${old/#"$work"/"${option[--results]}"}" "$records" 2>/dev/null || (($? == 1 || $? == 3))
}

keep_results() {
    local gpu folder=${option[--results]}
    for gpu in "${gpus[@]}"; do
        rm -f -- "$folder/gpu-$gpu.jsonl" || return
        [[ ! -s $work/gpu-$gpu.jsonl ]] || cp -- "$work/gpu-$gpu.jsonl" "$folder/" || return
    done
    for gpu in "${gpus[@]}"; do
        junit_of "$gpu" >"$folder/gpu-$gpu.xml" || return
    done
}

# Prints what is known of each GPU, and sets `status`.
conclude() {
    local gpu refused=()
    for gpu in "${gpus[@]}"; do
        printf '%s\n    %s\n' "$(title_of "$gpu")" "${verdict[gpu]}"
        [[ -z ${details[gpu]-} ]] || awk 'NF { print "        " $0 }' <<<"${details[gpu]}"
        case ${verdict[gpu]} in
        WRONG* | FAILED*) status=1 ;;
        SLOW*) status=$((status ? status : 3)) ;;
        *) continue ;;
        esac
        refused+=("GPU $gpu (${verdict[gpu]%%:*})")
    done
    echo "$((${#gpus[@]} - ${#refused[@]})) of ${#gpus[@]} accepted${refused[*]:+; not: ${refused[*]}}"
}

declare -A option=([--gpus]="" [--baseline]="" [--results]="" [--set]="" [--timeout]=25
    [--threshold]=10 [--mean]=5 [--strict]="")
gpus=() model=() identity=() unsound=() ran_again=() verdict=() details=() reference=() status=0
read_arguments "$@"
[[ -z ${option[--gpus]} ]] || read_gpu_list "${option[--gpus]}"
find_spbench
survey_node
check_files
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
set=${option[--set]:-$work/usual.set}
[[ $set == /* ]] || set=./$set
usual_set >"$work/usual.set"

# The GPUs run one at a time, so that none disturbs another's host threads.
for gpu in "${gpus[@]}"; do
    if [[ -n ${model[gpu]-} ]]; then
        measure "$gpu"
    else
        verdict[gpu]="FAILED: spbench list does not show it" unsound[gpu]=yes
    fi
done
judge_all
conclude
[[ -z ${option[--results]} ]] || keep_results || status=$((status == 1 ? 1 : 4))
exit "$status"
