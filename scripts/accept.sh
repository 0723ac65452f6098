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

parse_arguments() {
    while (($#)) && [[ $1 != -- ]]; do
        used=1
        case ${1%%=*} in
        --baseline | --results | --set | --timeout | --threshold | --mean)
            read_option "$@"
            option[$name]=$value
            ;;
        --gpus)
            read_option "$@"
            read_gpu_list "$value"
            ;;
        --strict) compare_options+=("$1") ;;
        --help | -h) usage && exit ;;
        *) die 2 "unknown argument '$1'; see --help" ;;
        esac
        shift "$used"
    done
    benchmark_options=("${@:2}")
    compare_options+=("--threshold=${option[--threshold]}" "--mean=${option[--mean]}")
}

gpus_of_baseline() {
    local file
    [[ -d ${option[--baseline]} ]] || return 0
    for file in "${option[--baseline]}"/gpu-*.jsonl; do
        [[ ! $file =~ /gpu-(0|[1-9][0-9]{0,3})\.jsonl$ ]] || echo "${BASH_REMATCH[1]}"
    done
}

# Sets `model` and `backends`, and `gpus` unless the user has.
survey_node() {
    local listing number description
    listing=$("$SPBENCH" list) || exit
    while read -r _ number description; do
        model[number]=${description%%, sm_*}
    done < <(grep '^GPU [0-9]' <<<"$listing")
    ((${#model[@]})) || die 4 "there is no GPU: $(sed -n 's/^GPU *none: //p' <<<"$listing")"
    ((${#gpus[@]})) || mapfile -t gpus < <(printf '%s\n' "${!model[@]}" && gpus_of_baseline)
    mapfile -t gpus < <(printf '%s\n' "${gpus[@]}" | sort -nu)
    backends=cusparse,cuda
    if grep -q '^cuSPARSE *none' <<<"$listing" && [[ ${benchmark_options[*]} != *--cusparse* ]]; then
        say "cuSPARSE was not found, so only spbench's own kernels run"
        backends=cuda
    fi
}

baseline_of() {
    local baseline=${option[--baseline]}
    [[ ! -d $baseline ]] || baseline+=/gpu-$1.jsonl
    printf '%s\n' "$baseline"
}

compare() {
    "$SPBENCH" compare "${compare_options[@]}" "$@"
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

# The cases that should have run and did not, or that gave a wrong result.
faults_of() {
    awk "$awk_field"'
        field("status") !~ /^(ok|unsupported)$/ || field("backend") == "" {
            print field("status"), field("matrix"), field("backend"), field("format"),
                field("type") ":", field("reason")
        }' <"$work/gpu-$1.jsonl"
}

identity_of() {
    awk "$awk_field"'
        field("gpu_uuid") field("gpu_pci") != "" {
            printf ", %s, %s", field("gpu_pci"), field("gpu_uuid"); exit
        }' <"$work/gpu-$1.jsonl"
}

# Replaces the GPU's records, and gives it a verdict if the run was not sound. With
# --deterministic no kernel picks its layout by timing, so every GPU runs the same code.
measure() {
    local gpu=$1 records=$work/gpu-$1.jsonl status=0 start=$SECONDS
    : >"$records"
    verdict[gpu]=
    CUDA_VISIBLE_DEVICES=$(device_of_gpu "$gpu") "$SPBENCH" sweep --results="$records" \
        --timeout="${option[--timeout]}" "$set" -- --backend="$backends" --deterministic \
        --max-time=0.25 "${benchmark_options[@]}" 2>"$work/said" || status=$?
    ((status != 2)) || { cat "$work/said" >&2 && exit 2; }
    say "GPU $gpu took $((SECONDS - start)) s"
    identity[gpu]=${identity[gpu]:-$(identity_of "$gpu")}
    details[gpu]=$(faults_of "$gpu")
    if [[ $'\n'${details[gpu]} == *$'\n'wrong\ * ]]; then
        verdict[gpu]="WRONG: a result is not right"
    elif [[ -n ${details[gpu]} ]] || ((status)); then
        verdict[gpu]="FAILED: not every case could run"
        details[gpu]=${details[gpu]:-$(<"$work/said")}
    fi
    unsound[gpu]=${verdict[gpu]:+yes}
}

# is_faster GPU OTHER, by the geometric mean.
is_faster() {
    [[ $("$SPBENCH" compare "$work/gpu-$2.jsonl" "$work/gpu-$1.jsonl") == *"old time: 0."* ]]
}

# The fastest other GPU of its model that ran soundly, if any. A median would hide a slow majority.
fastest_sibling() {
    local other fastest=
    for other in "${gpus[@]}"; do
        [[ $other != "$1" && ${model[other]-} == "${model[$1]}" ]] || continue
        [[ -z ${unsound[other]} ]] || continue
        if [[ -z $fastest ]] || is_faster "$other" "$fastest"; then
            fastest=$other
        fi
    done
    printf '%s' "$fastest"
}

# Sets the GPU's `reference`, and the `rival` that names it.
choose_reference() {
    local sibling
    if [[ -n ${option[--baseline]} ]]; then
        reference[$1]=$(baseline_of "$1") rival="the baseline"
    else
        sibling=$(fastest_sibling "$1")
        reference[$1]=${sibling:+$work/gpu-$sibling.jsonl} rival="GPU $sibling"
    fi
}

judge_speed() {
    local gpu=$1 status=0 said times other_model
    choose_reference "$gpu"
    details[gpu]=
    if [[ -z ${reference[gpu]} ]]; then
        verdict[gpu]="right, but without a sibling or a --baseline its speed is not judged"
        return
    fi
    said=$(compare -- "${reference[gpu]}" "$work/gpu-$gpu.jsonl" 2>&1) || status=$?
    times="$(sed -n 's/^Geometric mean.*: \([^ ]*\) over.*/\1/p' <<<"$said") times as long as $rival"
    case $status in
    0) verdict[gpu]="ok: $times" ;;
    3) verdict[gpu]="SLOW: $times" ;;
    4) verdict[gpu]="FAILED: its times are too uncertain to compare with $rival" ;;
    *) verdict[gpu]="FAILED: it lacks cases that $rival has" ;;
    esac
    [[ ! $said =~ $'\n'([0-9]+\ inconclusive), ]] || verdict[gpu]+=", with ${BASH_REMATCH[1]}"
    other_model=$(awk "$awk_field"'field("gpu") != "" { print field("gpu"); exit }' <"${reference[gpu]}")
    [[ ${other_model:-${model[gpu]}} == "${model[gpu]}" ]] || verdict[gpu]+=", which is of another model: $other_model"
    [[ -z ${ran_again[gpu]-} || ${verdict[gpu]} != ok* ]] || verdict[gpu]+=", after a slow first run"
    ((status == 0)) || details[gpu]=$said
}

# One process can be slow by chance, so a GPU is called slow only if a second run is too. That run
# may change the others' reference, so all are judged anew until none has to run again.
judge_all() {
    local gpu seem_slow
    while :; do
        seem_slow=()
        for gpu in "${gpus[@]}"; do
            [[ -n ${unsound[gpu]} ]] || judge_speed "$gpu"
            [[ ${verdict[gpu]} != SLOW* || -n ${ran_again[gpu]-} ]] || seem_slow+=("$gpu")
        done
        ((${#seem_slow[@]})) || return 0
        for gpu in "${seem_slow[@]}"; do
            say "GPU $gpu seems slow, and runs again"
            ran_again[gpu]=yes
            measure "$gpu"
        done
    done
}

title_of() {
    printf 'GPU %s: %s%s' "$1" "${model[$1]:-absent}" "${identity[$1]-}"
}

# Bytes outside ASCII go, since a message that was cut short may hold half a character.
xml_text() {
    LC_ALL=C tr -c '\n -~' '?' <<<"$1" | sed 's/&/\&amp;/g; s/</\&lt;/g; s/>/\&gt;/g; s/"/\&quot;/g'
}

# What a dashboard must show for a GPU whose verdict comes from no comparison.
junit_of_verdict() {
    local failure=
    [[ ! ${verdict[$1]} =~ ^(WRONG|FAILED) ]] ||
        failure="<failure message=\"$(xml_text "${verdict[$1]}")\">$(xml_text "${details[$1]-}")</failure>"
    cat <<EOF
<?xml version="1.0" encoding="UTF-8"?>
<testsuites><testsuite name="$(xml_text "${option[--results]}/gpu-$1.jsonl")" hostname="$(xml_text "$HOSTNAME")" tests="1" failures="$((${#failure} > 0))">
<testcase classname="$(xml_text "$(title_of "$1")")" name="every case runs and is right">$failure</testcase>
</testsuite></testsuites>
EOF
}

# From the kept records, whose names are the same in every run.
junit_of() {
    local kept=${option[--results]}
    if [[ ${verdict[$1]} =~ ^(WRONG|FAILED) || -z ${reference[$1]} ]]; then
        junit_of_verdict "$1"
    else
        compare --output=junit -- "${reference[$1]/#"$work"/"$kept"}" "$kept/gpu-$1.jsonl" 2>/dev/null || (($? == 3))
    fi
}

keep_results() {
    local gpu kept=${option[--results]}
    for gpu in "${gpus[@]}"; do
        if [[ -s $work/gpu-$gpu.jsonl ]]; then
            cp -- "$work/gpu-$gpu.jsonl" "$kept/" || return
        else
            rm -f -- "$kept/gpu-$gpu.jsonl" || return
        fi
    done
    for gpu in "${gpus[@]}"; do
        junit_of "$gpu" >"$kept/gpu-$gpu.xml" || return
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

declare -A option=([--baseline]="" [--results]="" [--set]="" [--timeout]=25 [--threshold]=10 [--mean]=5)
gpus=() model=() identity=() unsound=() ran_again=() verdict=() details=() reference=()
compare_options=() status=0
parse_arguments "$@"
find_spbench
survey_node
check_files
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
set=${option[--set]:-$work/usual.set}
[[ $set == /* ]] || set=./$set
usual_set >"$work/usual.set"

# One at a time, so that none disturbs another's host threads.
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
