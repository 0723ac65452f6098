#!/usr/bin/env bash
# Runs the regression set through every back end and checks it against known sizes and sums.
# Offline it needs only bash, awk and spbench. docs/regression.md is the manual.
set -euo pipefail
# shellcheck source=scripts/common.bash
source "$(dirname "$(realpath "$0")")/common.bash"

usage() {
    cat <<EOF
Usage: $0 [--offline] [--results=FILE] [--set=FILE]
       [--baseline=FILE | --against=PLUGIN] [--threshold=PERCENT] [--drift=PERCENT]
       [--cpu-drift=PERCENT] [--mean=PERCENT] [--strict] [--metric=LIST] [--output=FORM]
       [-- options]

  --offline         fail if a matrix is absent from \$SPBENCH_MATRICES, instead of fetching it
  --results=FILE    replace FILE with the records
  --baseline=FILE   also compare the speed with an earlier run's records
  --against=PLUGIN  judge the --plugin after -- against this older build, in one run. The options
                    after these two are those of spbench compare
  --set=FILE        a sweep's .set file, with sums as in matrices/regression.set or with none
EOF
}

check_request() {
    local baseline=${option[--baseline]} results=${option[--results]}
    [[ -r ${option[--set]} ]] || die 2 "${option[--set]}: cannot read this set file"
    has_sums=$(set_lines "${option[--set]}" |
        awk '$1 !~ /^#/ && $2 == "#" && $3 $4 $5 ~ /^[0-9]+$/ && $6 ~ /^[-+.0-9]/ { print "yes" }')
    [[ -n $has_sums || ${option[--set],,} == *.set ]] || die 2 "${option[--set]}: a list's name must end in .set"
    [[ -z $has_sums || -n $against || ! " ${benchmark_options[*]} " =~ \ (--(op|trans|alpha|beta|tile|real|x|save-y))[=\ ] ]] ||
        die 2 "${BASH_REMATCH[1]}: the check sums are for the plain product; use a --set without sums"
    # The checks of what ran see only the options after --, and would miss those on a line.
    [[ ! $(set_lines "${option[--set]}" | sed 's/\(^\|[[:blank:]]\)#.*//') =~ [[:blank:]](--(backend|method|plugin|device|convert|cusparse|energy)) ]] ||
        die 2 "${option[--set]}: give ${BASH_REMATCH[1]} after --, and not on a line of the set"
    [[ -z $baseline || -r $baseline ]] || die 2 "$baseline: cannot read the baseline"
    [[ ! $baseline -ef $results ]] || die 2 "$baseline: the results would replace the baseline"
    [[ -z $baseline || -z $against ]] || die 2 "--baseline and --against exclude each other"
    [[ -n $baseline$against || -z ${option[--metric]}${option[--output]} ]] ||
        die 2 "--metric and --output are options of the comparison, which needs --baseline or --against"
}

# Moves the one --plugin from the options to `builds`, beside the older build.
name_builds() {
    local word previous='' other_options=()
    builds=("--plugin=old=$against")
    for word in "${benchmark_options[@]}"; do
        [[ $previous != --plugin ]] || word=--plugin=$word
        case $word in
        --plugin) ;;
        --plugin=*) builds+=("--plugin=new=${word#*=}") ;;
        --backend | --backend=* | --method | --method=*)
            die 2 "${word%%=*}: --against runs the two builds; narrow them with --format and --alg" ;;
        *) other_options+=("$word") ;;
        esac
        previous=$word
    done
    ((${#builds[@]} == 2)) || die 2 "--against needs one --plugin=FILE after --"
    "$SPBENCH" list --fields=backend "${builds[@]}" >/dev/null || exit
    benchmark_options=("--backend=old,new" "${other_options[@]}")
}

# compare gives 2 for options that it refuses, and that should not wait for the sweep.
check_compare_options() {
    local message
    message=$(compare "--output=${option[--output]:-table}" --failure=none /dev/null /dev/null 2>&1) ||
        (($? != 2)) || die 2 "${message#spbench: }"
}

# Gives each matrix its x, and a file for y. Their names are quoted as a set file wants them.
write_inputs() {
    local folder=${work//\\/\\\\} matrix cols number=0
    set_lines "${option[--set]}" | awk '/^[ \t]*(#|$)/ { next } NF != 8 || $2 != "#" { exit 1 } { print }' \
        >"$work/sums" || die 2 "${option[--set]}: a line lacks its six figures"
    folder=${folder//\"/\\\"}
    while read -r matrix _ _ cols _; do
        # The sums test spbench's reader and reference, which two builds of a plug-in share.
        [[ -z $against ]] || { printf '%s\n' "$matrix" && continue; }
        number=$((number + 1))
        awk -v n="$cols" 'BEGIN {
            print "%%MatrixMarket matrix array real general"; print n, 1
            for (j = 0; j < n; j++) print 1 + j % 17 }' >"$work/x$number.mtx"
        printf '%s --x="%s" --save-y="%s"\n' "$matrix" "$folder"/{x,y}$number.mtx
    done <"$work/sums" >"$work/run.set"
}

# Prints the cases that failed, and fills `verified`, `sizes` and `declined`.
tally_cases() {
    local matrix backend format alg outcome rows cols nnz reason
    while IFS=$'\t' read -r matrix backend format alg outcome rows cols nnz reason; do
        if [[ $outcome == ok ]]; then
            verified[$backend]=$((${verified[$backend]-0} + 1)) sizes[$matrix]="$rows $cols $nnz"
        elif [[ $backend == - && $outcome == unsupported ]]; then
            declined[$matrix]=yes
        elif [[ $backend != - && $outcome != unsupported ]]; then
            echo "${outcome^^} $matrix $backend $format $alg: $reason"
        fi
    done < <(fields matrix,backend,format,alg,status,rows,cols,nnz,reason "$work/results")
    for backend in "${!verified[@]}"; do
        echo "$backend: ${verified[$backend]} cases verified"
    done | sort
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
        if [[ ! -f $work/y$((++number)).mtx && -n ${declined[$matrix]-} ]]; then
            echo "SKIP $matrix: every kernel declined it"
            skipped=$((skipped + 1))
        elif [[ ! -f $work/y$number.mtx ]]; then
            echo "FAIL $matrix: no verified result"
        elif [[ ${sizes[$matrix]-} != "$rows $cols $nnz" ]]; then
            echo "FAIL $matrix: it should be $rows x $cols with $nnz entries"
        elif ! has_sum "$re" "$im" "$scale" <"$work/y$number.mtx"; then
            echo "FAIL $matrix: the product does not match its check sum"
        else
            matched=$((matched + 1))
        fi
    done <"$work/sums"
    echo "$matched of $((number - skipped)) matrices match their sizes and check sums"
    ((matched > 0 && matched + skipped == number))
}

# A plain list has nothing to be checked against but the reference, which the sweep has done.
check_plain_list() {
    local matrix
    for matrix in "${!declined[@]}"; do
        [[ -n ${sizes[$matrix]-} ]] || echo "SKIP $matrix: every kernel declined it"
    done
    echo "${#sizes[@]} matrices were checked against spbench's reference alone, without check sums"
    ((${#sizes[@]} > 0))
}

# Fails if a back end that was named, or else one that a plug-in brings, verified nothing.
check_named_backends() {
    local word previous='' backend names='' plugins=() is_idle=0
    for word in "${benchmark_options[@]}"; do
        [[ ! $previous =~ ^--(backend|method|plugin)$ ]] || word=$previous=$word
        [[ $word != --backend=* ]] || names=${word#*=}
        [[ $word != --method=* ]] || names=$(tr , '\n' <<<"${word#*=}" | awk '!seen[$1]++ { print $1 }')
        [[ $word != --plugin=* ]] || plugins+=("$word")
        previous=$word
    done
    [[ -n $names ]] || names=$("$SPBENCH" list --fields=backend "${plugins[@]}" | sort -u |
        comm -23 - <("$SPBENCH" list --fields=backend | sort -u))
    for backend in ${names//,/ }; do
        [[ -n ${verified[$backend]-} ]] || { echo "FAIL $backend: this back end verified nothing" && is_idle=1; }
    done
    return $is_idle
}

# sweep RESULTS SET. A matrix that every kernel declines is no failure here.
sweep() {
    local code=0 commit
    commit=$(git describe --always --dirty --abbrev=12 --exclude='*' 2>/dev/null) || true
    "$SPBENCH" sweep --results="$1" ${against:+--share-process} "$2" -- ${commit:+"--label=commit=$commit"} \
        "${builds[@]}" --format=all --alg=all --max-time=0.02 "${benchmark_options[@]}" >/dev/null || code=$?
    # The comparison fails for a wrong new build, and lets it mend a wrong old one.
    [[ -z $against || $code != 1 || ! -s $1 ]] || return 0
    [[ $code == 4 && -s $1 && $(fields backend,status "$1" | grep ^- | sort -u) == $'-\tunsupported' ]] ||
        return $code
}

compare_with_baseline() {
    if [[ -n $against ]]; then
        compare "$@" --old=old --new=new -- "$work/results"
    else
        compare "$@" -- "${option[--baseline]}" "$work/results"
    fi
}

# A summary must not say that a run passed which has failed before the comparison.
summarise() {
    local words=("--output=${option[--output]:-table}")
    [[ $status == 0 || ${words[0]} == --output=table ]] ||
        words+=("--failure=the run itself failed with exit code $status; see its log")
    compare_with_baseline "${words[@]}"
}

# Prints the matrices that are to run again. compare calls a case slower only if every run was.
suspects() {
    local code=0 changes
    changes=$(compare_with_baseline --fields=verdict,ratio,allowance,matrix 2>/dev/null) || code=$?
    # Once both builds have gone first, a third run serves only what is still in doubt.
    [[ -z $against || $1 == 1 || $code != 3 ]] || return 1
    awk -F '\t' -v code="$code" -v is_paired="${against:+1}" '
        $1 == "slower" { print $4; is_due = 1 }
        $1 == "inconclusive" && (!is_paired || code == 4 || $2 > 1 + $3) {
            print $4; is_due = is_due || is_paired || code == 4 }
        END { exit !is_due }' <<<"$changes"
}

# One process can be slow by chance.
repeat_slower() {
    local round most_rounds=2 matrices line
    for ((round = 1; round <= most_rounds; round++)); do
        matrices=$(suspects "$round") || return 0
        # A plain list is repeated whole, because only the sweep knows what its lines name.
        if [[ -n $has_sums ]]; then
            while IFS= read -r line; do
                [[ $'\n'$matrices$'\n' != *$'\n'"${line%% *}"$'\n'* ]] || printf '%s\n' "$line"
            done <"$work/run.set" >"$work/again.set"
            run_set=$work/again.set
        fi
        say "repeat $round of up to $most_rounds, because some cases seem slower"
        # The other build is loaded and prepared first, in case that is an advantage.
        [[ -z $against ]] || builds=("${builds[1]}" "${builds[0]}")
        sweep "$work/again$round" "$run_set" || status=$((status ? status : $?))
        [[ ! -f $work/again$round ]] || cat "$work/again$round" >>"$work/results"
    done
}

declare -A verified=() sizes=() declined=()
declare -A option=([--results]="" [--baseline]="" [--set]=$scripts/../matrices/regression.set
    [--offline]="" [--threshold]="" [--cpu-drift]="" [--mean]="" [--strict]="")
option+=([--drift]="" [--metric]="" [--output]="" [--against]="")
read_arguments "$@"
against=${option[--against]} builds=()
check_request
find_spbench
check_compare_options
[[ -z $against ]] || name_builds
# Standard output holds nothing but a summary that --output asks for.
exec 3>&1
[[ ${option[--output]:-table} == table ]] || exec >&2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

[[ -n ${option[--offline]} ]] || "$scripts/fetch.sh" "${option[--set]}" >/dev/null || die 2 "some matrices are absent"
run_set=${option[--set]}
[[ -z $has_sums ]] || { write_inputs; run_set=$work/run.set; }

# Two threads that share a core wait for each other for milliseconds. A plug-in is left unbound,
# because threads that it starts by itself would all inherit the first core.
[[ -n $against || ${benchmark_options[*]} == *--plugin* ]] || export OMP_PROC_BIND=${OMP_PROC_BIND-true}

status=0
sweep "$work/results" "$run_set" || status=$?
[[ -s $work/results ]] || exit "$status"
tally_cases
[[ -n $against ]] || check_named_backends || status=$((status ? status : 1))
if [[ -n $has_sums && -z $against ]]; then check_known_figures; else check_plain_list; fi || status=$((status ? status : 1))
[[ -z ${option[--baseline]}$against ]] || repeat_slower
[[ -z ${option[--results]} ]] || cp -- "$work/results" "${option[--results]}" ||
    status=$((status ? status : 4))
[[ -z ${option[--baseline]}$against ]] || summarise >&3 || status=$((status ? status : $?))
exit "$status"
