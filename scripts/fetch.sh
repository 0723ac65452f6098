#!/usr/bin/env bash
# Downloads matrices of the SuiteSparse Matrix Collection. docs/collection.md is the manual.
set -euo pipefail
# shellcheck source=scripts/common.bash
source "$(dirname "$(realpath "$0")")/common.bash"

usage() {
    cat <<EOF
Usage: $0 [options] [INPUT...]

INPUT is ss:Group/Name, Group/Name or a .set file. Filters choose among the INPUTs, or with none,
from the whole collection. Each matrix chosen is printed as ss:Group/Name, so the output is a set file.

  --min-nnz=N, --max-nnz=N   by entries, explicit zeros included
  --kind=TEXT                by a part of the kind, such as "circuit"
  --field=real|complex
  --all                      the whole collection
  --dry-run                  only print the names
  --retries=N                further tries after a failed download. Default: 3

Matrices go to \$SPBENCH_MATRICES (default: ~/.cache/spbench) from \$SPBENCH_COLLECTION_URL
(default: https://sparse.tamu.edu).
EOF
}

parse_arguments() {
    while (($#)); do
        used=1
        case ${1%%=*} in
        --min-nnz | --max-nnz | --retries | --kind | --field)
            read_option "$@"
            set_option
            ;;
        --dry-run | --all)
            [[ $1 != *=* ]] || die 2 "${1%%=*} takes no value"
            [[ $1 == --all ]] && uses_index=true || dry_run=true
            ;;
        --help | -h) usage && exit ;;
        -*) die 2 "unknown option '$1'; see --help" ;;
        *) inputs+=("$1") ;;
        esac
        shift "$used"
    done
    ((${#inputs[@]})) || $uses_index || die 2 "name some matrices or give a filter; see --help"
}

set_option() {
    case $name in
    --kind) ;;
    --field) [[ $value =~ ^(real|complex)$ ]] || die 2 "--field: '$value' is not real or complex" ;;
    *) [[ $value =~ ^(0|[1-9][0-9]{0,17})$ ]] || die 2 "$name: '$value' is not a whole number" ;;
    esac
    option[$name]=$value
    [[ $name == --retries ]] || uses_index=true
}

named_matrices() {
    for input in "${inputs[@]}"; do
        case $input in
        *.[sS][eE][tT])
            find_spbench
            "$SPBENCH" list -- "$input" | sed -n 's/^ss://p' || exit
            ;;
        gen:*) ;;
        *) printf '%s\n' "${input#ss:}" ;;
        esac
    done
}

# A name must not lead out of the cache.
check_names() {
    local part='[A-Za-z0-9_+-][A-Za-z0-9_+.-]*' matrix
    for matrix in "${matrices[@]}"; do
        [[ $matrix =~ ^$part/$part$ ]] ||
            die 2 "'$matrix' is neither a .set file nor a name such as ss:HB/1138_bus"
    done
}

# An index that was cut inside its last number lacks the last line end.
is_index() {
    [[ -z $(tail -c 1 <"$1") ]] || return
    awk -F, 'NR == 1 { count = $1 + 0 } NR > 2 && NF >= 13 { rows++ }
             END { exit !(rows > 0 && rows == count) }' <"$1"
}

# gzip checks every byte. A server's error page, saved under the archive's name, fails here.
is_archive_of() {
    local member=${1#*/}/${1#*/}.mtx banner
    gzip -t <"$2" 2>/dev/null || return
    banner=$(tar -xzO --occurrence "$member" <"$2" 2>/dev/null | head -c 14 | tr -d '\0') || true
    [[ ${banner,,} == %%matrixmarket ]]
}

# A draft is in the cache, so that moving it into place is one step. Its name holds its target
# and its process. A draft that no process has is taken over by a rename, which only one fetch wins.
claim_draft() {
    local target=${1#"$cache"/} orphan owner
    paused=$cache/.fetch-${target//\//%}@
    draft=$paused$HOSTNAME-$$
    for orphan in "$paused" "$paused$HOSTNAME"-*; do
        owner=${orphan#"$paused$HOSTNAME"-}
        [[ $orphan == "$paused" || ($owner =~ ^[0-9]+$ && ! -d /proc/$owner) ]] || continue
        mv -T "$orphan" "$draft" 2>/dev/null || true
    done
}

# Leaves what has arrived for a later run.
release_draft() {
    [[ ! -s $draft ]] || mv -T "$draft" "$paused"
    rm -f "$draft"
    draft=
}

# transfer URL CHECK...: completes the draft, and sets `code` to the HTTP status and `headers` to
# the server's. -q keeps ~/.curlrc, whose options could alter the file, from being read.
transfer() {
    local continues=false result=0
    [[ ! -s $draft ]] || continues=true
    headers=$(curl -q --fail --silent --show-error --location --globoff --connect-timeout 30 \
        --speed-limit 1 --speed-time 60 --continue-at - --write-out '%{http_code}' \
        --dump-header - --output "$draft" "$1") || result=$?
    code=${headers: -3}
    # curl gives 33 if the server takes no ranges. HTTP's 416 means that the draft lacks no bytes.
    [[ $result == 0 || $result == 33 || $code == 416 ]] || return 1
    "${@:2}" "$draft" && return
    rm -f "$draft"
    if $continues; then
        say "$1: the download cannot be continued, so it starts again"
        transfer "$@"
    else
        say "$1: what arrived is damaged, or is not the file asked for"
        return 1
    fi
}

# pause_before TRY: waits a second for each try so far, or as long as the server's Retry-After asks.
pause_before() {
    local seconds=$1 longest=900 request date
    request=$(sed -n 's/\r$//; s/^retry-after: *//Ip' <<<"$headers" | tail -n 1)
    if [[ $request =~ ^[0-9]{1,9}$ ]]; then
        seconds=$((10#$request))
    elif [[ -n $request ]] && date=$(date --date="$request" +%s 2>/dev/null); then
        seconds=$((date - $(date +%s) + 1))
    fi
    seconds=$((seconds < $1 ? $1 : seconds > longest ? longest : seconds))
    [[ -z $request ]] || say "the server is busy, so the next try is in $seconds s"
    sleep "$seconds"
}

# download URL TARGET CHECK...: the target appears whole and checked, or not at all.
download() {
    local url=$1 target=$2 code headers try
    command -v curl >/dev/null || die 4 "downloads need curl"
    mkdir -p "$cache" || die 4 "$cache: cannot make this folder"
    [[ -w $cache ]] || die 4 "$cache: cannot write to this folder"
    claim_draft "$target"
    for ((try = 0; try <= option[--retries]; try++)); do
        ((try == 0)) || pause_before "$try"
        # Only an archive has a checksum that would show two versions joined.
        [[ $target == *.gz ]] || rm -f "$draft"
        transfer "$url" "${@:3}" && mkdir -p "${target%/*}" && mv "$draft" "$target" && return
        [[ $code != 40[134] && $code != 410 ]] || break
    done
    release_draft
    return 1
}

# The index has group,name,rows,cols,nnz,isReal,isBinary,isND,posdef,psym,nsym,kind,entries.
apply_filters() {
    local index=$cache/ssstats.csv chosen
    [[ -f $index ]] || download "$base_url/files/ssstats.csv" "$index" is_index ||
        die 1 "could not download the collection's index"
    is_index "$index" || die 2 "$index is damaged: remove it"
    chosen=$(printf '%s\n' "${matrices[@]}" | KIND=${option[--kind]} INDEX=$index awk -F, \
        -v least="${option[--min-nnz]}" -v most="${option[--max-nnz]}" \
        -v field="${option[--field]}" -v all=$((${#inputs[@]} == 0)) '
        $0 != "" { named[$0] }
        END {
            while ((getline <ENVIRON["INDEX"]) > 0) {
                name = $1 "/" $2
                if (NF < 13 || !(all || name in named)) continue
                delete named[name]
                if ($NF + 0 >= least && (most == "" || $NF + 0 <= most + 0) &&
                    (field == "" || ($6 == 1) == (field == "real")) &&
                    (ENVIRON["KIND"] == "" || index(tolower($12), tolower(ENVIRON["KIND"]))))
                    print name
            }
            for (name in named) { print name; exit 1 }
        }') || die 2 "ss:${chosen##*$'\n'} is not in $index"
    mapfile -t matrices < <(printf '%s' "$chosen")
}

is_cached() {
    [[ -f $cache/$1.tar.gz || -f $cache/$1.mtx.gz || -f $cache/$1.mtx || -f $cache/$1/${1#*/}.mtx ]]
}

fetch_absent() {
    local matrix absent=() failed=() count=0
    for matrix in "${matrices[@]}"; do
        printf 'ss:%s\n' "$matrix"
        is_cached "$matrix" || absent+=("$matrix")
    done
    say "${#matrices[@]} chosen, ${#absent[@]} to download into $cache"
    ! $dry_run || return 0
    for matrix in "${absent[@]}"; do
        say "[$((++count))/${#absent[@]}] $matrix"
        download "$base_url/MM/$matrix.tar.gz" "$cache/$matrix.tar.gz" is_archive_of "$matrix" ||
            failed+=("$matrix")
    done
    ((${#failed[@]} == 0)) || die 1 "could not download from $base_url: ${failed[*]}"
}

cache=${SPBENCH_MATRICES:-${XDG_CACHE_HOME:-$HOME/.cache}/spbench}
[[ $cache == /* ]] || cache=$PWD/$cache
base_url=${SPBENCH_COLLECTION_URL:-https://sparse.tamu.edu}
base_url=${base_url%/}
declare -A option=([--min-nnz]=0 [--max-nnz]="" [--kind]="" [--field]="" [--retries]=3)
inputs=() dry_run=false uses_index=false draft=
trap '[[ -z $draft ]] || release_draft' EXIT
trap 'exit 1' HUP INT TERM

parse_arguments "$@"
names=$(named_matrices | awk '!seen[$0]++')
mapfile -t matrices < <(printf '%s' "$names")
check_names
! $uses_index || apply_filters
check_names
fetch_absent
