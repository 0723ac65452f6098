#!/usr/bin/env bash
# Runs the regression set through every back end and checks it against known sizes and sums.
# Offline it needs only bash, awk and spbench. docs/regression.md is the manual.
set -euo pipefail
# shellcheck source=scripts/common.bash
source "$(dirname "$(realpath "$0")")/common.bash"

usage() {
    cat <<EOF
Usage: $0 [--offline] [--results=FILE] [--set=FILE]
       [--baseline=FILE [--threshold=PERCENT] [--cpu-drift=PERCENT] [--mean=PERCENT] [--strict]]
       [-- options]

  --offline         fail if a matrix is absent from \$SPBENCH_MATRICES, instead of fetching it
  --results=FILE    replace FILE with the records
  --baseline=FILE   also compare the speed with an earlier run's records. The options after it
                    are those of spbench compare
  --set=FILE        matrices and their sums, in the form of matrices/regression.set
EOF
}

parse_arguments() {
    while (($#)) && [[ $1 != -- ]]; do
        used=1
        case ${1%%=*} in
        --results | --baseline | --set)
            read_option "$@"
            option[$name]=$value
            ;;
        --threshold | --cpu-drift | --mean)
            read_option "$@"
            compare_options+=("$name=$value")
            ;;
        --strict) compare_options+=("$1") ;;
        --offline) offline=true ;;
        --help | -h) usage && exit ;;
        *) die 2 "unknown argument '$1'; see --help" ;;
        esac
        shift "$used"
    done
    benchmark_options=("${@:2}")
    [[ ! " ${benchmark_options[*]} " =~ \ (--(op|trans|alpha|beta|tile|real|x|save-y))[=\ ] ]] ||
        die 2 "${BASH_REMATCH[1]}: the check sums are for the plain product; use sweep.sh and compare"
}

check_files() {
    local baseline=${option[--baseline]} results=${option[--results]}
    [[ -r ${option[--set]} ]] || die 2 "${option[--set]}: cannot read this set file"
    [[ -z $baseline || -r $baseline ]] || die 2 "$baseline: cannot read the baseline"
    [[ ! $baseline -ef $results ]] || die 2 "$baseline: the results would replace the baseline"
}

# Gives each matrix its x, and a file for y. Their names are quoted as a set file wants them.
write_inputs() {
    local folder=${work//\\/\\\\} matrix cols number=0
    folder=${folder//\"/\\\"}
    while read -r matrix _ _ cols _; do
        number=$((number + 1))
        awk -v n="$cols" 'BEGIN {
            print "%%MatrixMarket matrix array real general"; print n, 1
            for (j = 0; j < n; j++) print 1 + j % 17 }' >"$work/x$number.mtx"
        printf '%s --x="%s" --save-y="%s"\n' "$matrix" "$folder"/{x,y}$number.mtx
    done <"$work/known" >"$work/run.set"
}

# has_size MATRIX ROWS COLS NNZ
has_size() {
    awk -v name="\"matrix\":\"$1\"," -v size="\"rows\":$2,\"cols\":$3,\"nnz\":$4," '
        index($0, name) && index($0, size) { found = 1 } END { exit !found }' <"$work/results"
}

was_declined() {
    grep -F "\"matrix\":\"$1\"," "$work/results" | grep -q '"backend":null,.*"status":"unsupported"'
}

# has_sum RE IM SCALE <Y. Some awks let NaN pass any comparison, so the text is checked too.
has_sum() {
    awk -v re="$1" -v im="$2" -v scale="$3" '
        /^%/ || !size_seen++ { next }
        /[nN]/ { not_finite = 1 }
        { w = 1 + i++ % 13; re -= w * $1; im -= w * $2 }
        END { exit not_finite || !(sqrt(re * re + im * im) <= 1e-12 * scale) }'
}

# The sweep has verified every kernel against the reference. This ties the fastest of them, and so
# the reader and the reference, to figures that spbench did not compute.
check_known_figures() {
    local matrix rows cols nnz re im scale number=0 matched=0 skipped=0
    while read -r matrix _ rows cols nnz re im scale; do
        if [[ ! -f $work/y$((++number)).mtx ]] && was_declined "$matrix"; then
            echo "SKIP $matrix: every kernel declined it"
            skipped=$((skipped + 1))
        elif [[ ! -f $work/y$number.mtx ]]; then
            echo "FAIL $matrix: no verified result"
        elif ! has_size "$matrix" "$rows" "$cols" "$nnz"; then
            echo "FAIL $matrix: it should be $rows x $cols with $nnz entries"
        elif ! has_sum "$re" "$im" "$scale" <"$work/y$number.mtx"; then
            echo "FAIL $matrix: the product does not match its check sum"
        else
            matched=$((matched + 1))
        fi
    done <"$work/known"
    echo "$matched of $((number - skipped)) matrices match their sizes and check sums"
    ((matched > 0 && matched + skipped == number))
}

summarise_cases() {
    awk "$awk_field"'
         field("status") == "ok" && !verified[field("backend")]++ { order[++count] = field("backend") }
         field("status") !~ /^(ok|unsupported)$/ && field("backend") != "" {
             print toupper(field("status")), field("matrix"), field("backend"), field("format"),
                 field("alg") ":", field("reason")
         }
         END { for (i = 1; i <= count; i++) print order[i] ":", verified[order[i]], "cases verified" }
    ' <"$work/results"
}

# The back ends that --backend names, or else those that the plug-ins bring.
named_backends() {
    local word names='' plugins=()
    for word in "${benchmark_options[@]}"; do
        [[ $word != --backend=* ]] || names=${word#*=}
        [[ $word != --plugin=* ]] || plugins+=("$word")
    done
    [[ -z $names ]] || { tr , '\n' <<<"$names" && return; }
    comm -13 <("$SPBENCH" list | sort) <("$SPBENCH" list "${plugins[@]}" | sort) | cut -d ' ' -f 1 | uniq
}

check_named_backends() {
    local backend idle=0
    for backend in $(named_backends); do
        ! grep -q "\"backend\":\"$backend\",.*\"status\":\"ok\"" "$work/results" || continue
        echo "FAIL $backend: this back end verified nothing"
        idle=1
    done
    return $idle
}

# sweep RESULTS SET. A matrix that every kernel declines is no failure here.
sweep() {
    local code=0
    "$SPBENCH" sweep --results="$1" "$2" -- \
        --format=all --alg=all --max-time=0.02 "${benchmark_options[@]}" || code=$?
    [[ $code != 4 || ! -s $1 ]] || awk "$awk_field"'
        field("backend") == "" { if (field("status") == "unsupported") declined = 1; else other = 1 }
        END { exit other || !declined }' <"$1" || return 4
    [[ $code == 4 && -s $1 ]] || return $code
}

compare() {
    "$SPBENCH" compare "${compare_options[@]}" -- "${option[--baseline]}" "$1"
}

# Whether a case is slower, or the comparison has no conclusion.
is_in_question() {
    local said
    said=$(compare "$work/results" 2>&1) || true
    [[ $said =~ missing,\ [1-9][0-9]*\ slower|no\ conclusion.*inconclusive ]]
}

# The lines of run.set whose matrix has a case that is, or may be, slower than in the baseline.
slower_matrices() {
    local line suspects
    suspects=$(compare_options+=(--output=json) && compare "$work/results" 2>/dev/null | sed 's/},{/\n/g' |
        grep -E '"verdict":"(slower|inconclusive)"') || true
    while IFS= read -r line; do
        [[ $suspects != *"\"matrix\":\"${line%% *}\","* ]] || printf '%s\n' "$line"
    done <"$work/run.set"
}

# One process can be slow by chance. compare calls a repeated case slower only if every run was.
repeat_slower() {
    local round
    for ((round = 1; round <= most_repeats; round++)); do
        is_in_question || return 0
        slower_matrices >"$work/again.set"
        say "repeat $round of up to $most_repeats, for the matrices that seem slower"
        sweep "$work/again$round" "$work/again.set" || status=$((status ? status : $?))
        [[ ! -f $work/again$round ]] || cat "$work/again$round" >>"$work/results"
    done
}

declare -A option=([--results]="" [--baseline]="" [--set]=$scripts/../matrices/regression.set)
most_repeats=2 offline=false compare_options=()
parse_arguments "$@"
check_files
find_spbench
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

$offline || "$scripts/fetch.sh" "${option[--set]}" >/dev/null || die 2 "some matrices are absent"
set_lines "${option[--set]}" | awk '/^[ \t]*(#|$)/ { next } NF != 8 || $2 != "#" { exit 1 } { print }' \
    >"$work/known" || die 2 "${option[--set]}: a line lacks its six figures"
write_inputs

# Two threads that share a core wait for each other for milliseconds. A plug-in is left unbound,
# because threads that it starts by itself would all inherit the first core.
[[ ${benchmark_options[*]} == *--plugin* ]] || export OMP_PROC_BIND=${OMP_PROC_BIND-true}

status=0
sweep "$work/results" "$work/run.set" || status=$?
[[ -s $work/results ]] || exit "$status"
summarise_cases
check_named_backends || status=$((status ? status : 1))
check_known_figures || status=$((status ? status : 1))
[[ -z ${option[--baseline]} ]] || repeat_slower
[[ -z ${option[--results]} ]] || cp -- "$work/results" "${option[--results]}" ||
    status=$((status ? status : 4))
[[ -z ${option[--baseline]} ]] || compare "$work/results" || status=$((status ? status : $?))
exit "$status"
