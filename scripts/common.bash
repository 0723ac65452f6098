# The scripts in this folder source these functions.

scripts=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

# Control characters, C1 included, become "?", as in spbench's own messages.
say() {
    local LC_ALL=C text="$*"
    text=${text//$'\xc2'[$'\x80'-$'\x9f']/?}
    printf '%s: %s\n' "${0##*/}" "${text//[[:cntrl:]]/?}" >&2
}

# die CODE MESSAGE
die() {
    say "${@:2}"
    exit "$1"
}

# Sets SPBENCH, unless the user has: the checkout's build, else the one installed beside the
# script, else the one on PATH.
find_spbench() {
    [[ -n ${SPBENCH:-} || ! -x $scripts/../build/spbench ]] || SPBENCH=$scripts/../build/spbench
    [[ -n ${SPBENCH:-} || ! -L $0 || ! -x ${0%/*}/spbench ]] || SPBENCH=${0%/*}/spbench
    command -v "${SPBENCH:=spbench}" >/dev/null ||
        die 4 "there is no program $SPBENCH: run make, or name the binary in SPBENCH"
}

# Prints a set file with plain line ends and no byte order mark, as spbench reads it.
set_lines() {
    LC_ALL=C awk 'NR == 1 { sub(/^\357\273\277/, "") } { gsub(/\r/, "\n"); print }' <"$1"
}

# Splits --name=value, or takes the value from the next word. Sets `name`, `value` and `used`.
# shellcheck disable=SC2034 # The caller reads them.
read_option() {
    name=${1%%=*} value=${1#*=} used=1
    [[ $1 == *=* ]] || value=${2-} used=2
    [[ -n $value && ($used == 1 || $value != --*) ]] || die 2 "$name needs a value"
}

# Sets `gpus` from a value of --gpus.
# shellcheck disable=SC2034 # The caller reads it.
read_gpu_list() {
    [[ $1 =~ ^(0|[1-9][0-9]*)(,(0|[1-9][0-9]*))*$ ]] ||
        die 2 "--gpus: '$1' is not a list of numbers such as 0,1,2"
    IFS=, read -ra gpus <<<"$1"
}

# Prints what CUDA_VISIBLE_DEVICES must be for a process to see only this GPU of spbench list.
device_of_gpu() {
    local visible
    IFS=, read -ra visible <<<"${CUDA_VISIBLE_DEVICES-}"
    printf '%s\n' "${visible[$1]:-$1}"
}

# read_arguments ARGUMENT...: fills the caller's `option`, whose keys are the options that it takes.
# What follows -- goes to `benchmark_options`.
# shellcheck disable=SC2034,SC2004 # The caller reads it, and declares `option` associative.
read_arguments() {
    while (($#)) && [[ $1 != -- ]]; do
        [[ $1 != --help && $1 != -h ]] || { usage && exit; }
        [[ $1 == --* && -n ${option[${1%%=*}]+known} ]] || die 2 "unknown argument '$1'; see --help"
        if [[ $1 =~ ^--(strict|offline)(=|$) ]]; then
            [[ $1 != *=* ]] || die 2 "${1%%=*} takes no value"
            name=$1 value=true used=1
        else
            read_option "$@"
        fi
        option[$name]=$value
        shift "$used"
    done
    benchmark_options=("${@:2}")
}

# Runs spbench compare with those of its options that the script has.
compare() {
    local name words=()
    for name in --threshold --drift --cpu-drift --mean --metric; do
        [[ -z ${option[$name]-} ]] || words+=("$name=${option[$name]}")
    done
    "$SPBENCH" compare "${words[@]}" ${option[--strict]:+--strict} "$@"
}

# fields LIST RESULTS: prints these fields of each record, with tabs between them and - for none.
fields() {
    "$SPBENCH" list --fields="$1" -- "$2"
}
