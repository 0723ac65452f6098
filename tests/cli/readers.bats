#!/usr/bin/env bats
# C and Python each have one reader of results. Every test here holds both to the same answer.
# shellcheck disable=SC2154 # common.bash sets $data.
load common

root=$BATS_TEST_DIRNAME/../..

# Each reader prints one field of the records that it keeps, or fails with its message.
read_in_c() {
    "$SPBENCH" list --fields="$1" "$2"
}

read_in_python() {
    PYTHONPATH=$root/scripts python3 -B -c '
import pathlib, sys
from reporting.records import BadInputError, read_records
try:
    for record in read_records(pathlib.Path(sys.argv[2])):
        print(*(record.get(name, "-") for name in sys.argv[1].split(",")), sep="\t")
except BadInputError as error:
    sys.exit(str(error))' "$@"
}

# Turns a row's records into JSON Lines. The reason of each record is its number.
write_records() {
    local fields number=0
    tr ';' '\n' <<<"$1" | while read -r fields; do
        printf '{"schema":1,"matrix":"a","backend":"cpu","status":"ok","time_us":1,"reason":"%d"%s}\n' \
            $((++number)) "${fields:+,$fields}"
    done
}

@test "both readers keep and refuse the records that the table of cases says" {
    needs python3 --version
    rows=0
    while IFS='|' read -r title expected records; do
        write_records "$records" >results
        for reader in read_in_c read_in_python; do
            echo "$reader: $title"
            run "$reader" reason results
            if [[ $expected == *line* ]]; then
                [[ $status != 0 && $output == *"results:${expected//[^0-9]/}: "* ]]
            else
                [[ $status == 0 && " $(sort <<<"$output" | xargs) " == "$expected" ]]
            fi
        done
        rows=$((rows + 1))
    done < <(grep -v '^#' "$data/results.cases")
    ((rows > 20))
}

@test "both readers pass over blank lines and byte order marks, and refuse a torn record" {
    needs python3 --version
    { printf '\xef\xbb\xbf' && write_records '' && printf '\r\n\xef\xbb\xbf' && write_records ''; } >marked
    write_records ';' | head -c -9 >torn
    for reader in read_in_c read_in_python; do
        [[ $("$reader" status marked | xargs) == "ok ok" ]]
        run ! "$reader" status torn
        [[ $output == *"torn:2: not a whole record"* ]]
    done
}

# These files were written by releases 0.1.0 (commit 46d2514) and 0.2.0 (3dfca4d), and never change.
@test "the result files of both releases open whole" {
    needs python3 -c "import matplotlib"
    names=matrix,op,backend,format,alg,type,reorder,status,time_us,nnz,version,job
    for file in "$root"/tests/released/*.jsonl; do
        read_in_c $names "$file" | sort >in_c
        read_in_python $names "$file" | sort | diff - in_c
        [[ $(wc -l <in_c) == $(wc -l <"$file") ]]
        run -0 "$SPBENCH" compare --fields=verdict "$file" "$file"
        [[ ${#lines[@]} == $(grep -c '"status":"ok"' "$file") ]]
    done
    script report.py "$root"/tests/released/*.jsonl --out=page.html
    grep -q "Show $(cat "$root"/tests/released/*.jsonl | wc -l) records" page.html
}

@test "--fields keeps a value on its line, gives the kernels, and refuses an unknown name" {
    write_records '"matrix":"a\tb\n","nnz":7' >results
    [[ $(read_in_c matrix,gpu,nnz results) == $'a?b?\t-\t7' ]]
    "$SPBENCH" list --fields=backend,op,format | grep -qx $'ref\tspmv\tcsr'
    [[ -z $("$SPBENCH" list --fields=device,gpu) ]]
    run -2 read_in_c colour results
    [[ $output == *"a record has no field 'colour'" ]]
}
