#!/usr/bin/env bash
# Counts how often regress.sh --against passes two builds of one source, and fails a slower one.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
root=$here/../..

if [[ ! ${1-} =~ ^(cpu|gpu)$ || ! ${2-} =~ ^[0-9]+$ ]]; then
    cat >&2 <<END
Usage: $0 cpu|gpu TRIALS [regress.sh's options]
  PERCENT  the slower build's extra work. Default: 10 on the CPU, 5 on the GPU
  BUSY=1   runs a busy loop beside the trials
  KINDS    unchanged, slower or both, which is the default
  FOLDER   keeps the plug-ins, and each trial's records and log. Default: build/against
END
    exit 2
fi
place=$1 trials=$2
percent=${PERCENT:-$([[ $place == cpu ]] && echo 10 || echo 5)}
folder=${FOLDER:-$root/build/against}
mkdir -p "$folder"

# build NAME PERCENT
build() {
    local plugin=$folder/$place-$1-$2.so flags=("-DEXTRA_PERCENT=$2" "-I$root/src" -shared)
    if [[ $plugin -nt $(echo "$here/$place"_plugin.*) ]]; then
        return
    elif [[ $place == cpu ]]; then
        cc -O2 -falign-functions=64 -fPIC "${flags[@]}" "$here/cpu_plugin.c" -o "$plugin"
    else
        nvcc -O3 -std=c++17 -arch=sm_80 -Xcompiler=-fPIC "${flags[@]}" "$here/gpu_plugin.cu" -o "$plugin"
    fi
}

# count KIND PERCENT EXIT_CODE OPTION...: the ratio is the geometric mean of new time over old time.
count() {
    local trial code name start right=0
    for ((trial = 1; trial <= trials; trial++)); do
        code=0 name=$folder/$place-$1-$trial start=$EPOCHREALTIME
        "$root/scripts/regress.sh" --against="$folder/$place-old-0.so" --results="$name.jsonl" "${@:4}" \
            -- --plugin="$folder/$place-new-$2.so" >"$name.log" 2>&1 || code=$?
        right=$((right + (code == $3)))
        printf '%s %d: exit code %d in %d ms; ratio %s; %s\n' "$1" "$trial" "$code" \
            $(((${EPOCHREALTIME/[.,]/} - ${start/[.,]/}) / 1000)) \
            "$(sed -n 's/^Geometric mean.*: //p' "$name.log")" "$(grep -E '^[0-9]+ (inconclusive|wrong),' "$name.log" | xargs)"
    done
    echo "$1, with $2% more work: the right verdict in $right of $trials trials"
}

build old 0
build new 0
build new "$percent"
if [[ -n ${BUSY-} ]]; then
    while :; do :; done &
    trap 'kill $!' EXIT
fi
[[ ${KINDS-} == slower ]] || count unchanged 0 0 "${@:3}"
[[ ${KINDS-} == unchanged ]] || count slower "$percent" 3 "${@:3}"
