#!/usr/bin/env bats
# shellcheck disable=SC2154  # common.bash sets $data
# shellcheck disable=SC2016 # An odd label must stay text.

load common

odd='=<b>"a"|`b`,$\frac$'

# changes FACTOR...: the changes that the report names in the records of history_results.py.
changes() {
    "$BATS_TEST_DIRNAME/history_results.py" "$@" >out
    script report.py out --history=commit --out=page.html --tables=t --figures=f
    awk -F , 'NR > 1 { printf "%s,%s,%s,%.1f,%s;", $1, $2, $3, $4, $5 } END { print "." }' t/1-changes.csv
}

@test "labels go into each record as text, and the last value of a key counts" {
    needs python3 --version
    set -- gen:dense,n=3 --backend=ref --label=a=old --label "b.c=$odd" --label=a=new
    records "$@" >out
    records "$@" --output=csv >out.csv
    python3 -c 'import csv, json, sys
labels = {"a": "new", "b.c": sys.argv[1]}
assert json.load(open("out"))["labels"] == labels
assert [json.loads(row["labels"]) for row in csv.DictReader(open("out.csv"))] == [labels]' "$odd"
    [[ $(records gen:dense,n=3 --backend=ref) == *'"labels":null'* ]]
    [[ $(records gen:dense,n=3 --backend=ref --label=a=$'\xff\n') == *'"labels":{"a":"\\xff\n"}'* ]]
    for label in a a= =b "a b=c" "$(printf 'k%.0s' {1..48})=v"; do
        run -2 records gen:dense,n=3 "--label=$label"
        [[ $output == "spbench: --label: '$label' is not KEY=VALUE"* ]]
    done
    run -2 records gen:dense,n=3 --label=k{1..17}=v
    [[ $output == *"at most 16 times" ]]
}

@test "a label is no part of a case, nor of a sweep's job" {
    set -- sweep --results=out gen:dense,n=3
    run -2 "$SPBENCH" "$@" absent.mtx -- --backend=ref --loops=3 --label=a=1 --label b=2
    [[ $(grep -c '"labels":{"a":"1","b":"2"}' out) == 2 ]]
    cp out before
    run -0 "$SPBENCH" "$@" -- --backend=ref --loops=3 --label=a=3
    cmp out before
    head -n 1 out >old
    sed 's/"a":"1"/"a":"3"/' old >new
    run -0 "$SPBENCH" compare old new
    [[ $output == *" 0 missing, "*" 1 same, 0 new"* ]]
}

@test "regress.sh labels a run with the current folder's commit" {
    needs git --version
    export SPBENCH_MATRICES=$PWD GIT_CEILING_DIRECTORIES=$BATS_TEST_TMPDIR
    printf '%s\n' '%%MatrixMarket matrix coordinate real general' '1 1 1' '1 1 2' >a.mtx
    echo "$PWD/a.mtx # 1 1 1 2 0 2" >own.set
    labels() {
        script regress.sh --offline --set=own.set --results=out -- --backend=ref --loops=1 "$@" >&2
        "$SPBENCH" list --fields=status,labels out | cut -f 2
    }
    [[ $(labels) == - ]]
    git init -q && git add own.set
    git -c user.name=a -c user.email=a@example.org commit -qm first
    commit=$(git rev-parse --short=12 HEAD)
    [[ $(labels) == "{\"commit\":\"$commit\"}" ]]
    echo >>own.set
    [[ $(labels --label=os=x) == "{\"commit\":\"$commit-dirty\",\"os\":\"x\"}" ]]
    [[ $(labels --label=commit=mine) == '{"commit":"mine"}' ]]
}

@test "the history names the commits at which a kernel changed, in the order of the runs" {
    needs python3 -c "import matplotlib"
    [[ $(changes 1 1 1 1.1 1.1 1.1 1.1 0.55) == "mine csr,a3,d2,1.1,;mine csr,b7,f6,0.5,;." ]]
    grep -q '<td>mine csr</td><td>a3</td><td>d2</td>' page.html
    grep -q '% at a3' f/1-history.svg
    [[ $(grep ^ref t/1-history.csv | cut -d , -f 2 | xargs) == "f0 b1 d2 a3 c4 e5 f6 b7" ]]
    script report.py out --out=page.html --tables=t --figures=f
    [[ ! -e t/1-changes.csv && ! -e f/1-history.svg ]]
}

@test "noise, one slow run, a busy or slow core and a new matrix are no change" {
    needs python3 -c "import matplotlib"
    [[ $(changes 1 1 1.5 1 1 2:busy 2:busy 1 1 2:core 2:core 1 1 1:grown 1) == . ]]
    awk -F , '$1 == "mine csr" && $2 == "d14" { ok = $3 > 250 && $3 < 280 && $4 == 13 }
        END { exit !ok }' t/1-history.csv
    [[ $(changes 1 1.1 1.2 1.1 1 1.1 1.2 1.3) == . ]]
}

@test "a change on one matrix is named, and so is one across a wrong commit" {
    needs python3 -c "import matplotlib"
    [[ $(changes 1 1 1.6:one 1.6:one) == "mine csr,d2,b1,1."[5-7]",m300;." ]]
    [[ $(changes 1 1 1:wrong 2 2) == "mine csr,a3,b1,2.0,;." ]]
    grep -q '<h2>Failures</h2>.*<td>mine csr at d2</td>' page.html
}

@test "an odd label stays text in the page, the figure and the tables" {
    needs python3 -c "import matplotlib"
    for label in first "$odd"; do
        records gen:dense,n=3 --backend=ref "--label=commit=$label" |
            sed -E "s/(\"time(_min)?_us\":)[^,]*/\1${#label}/g; s/(\"calibration_us\":)[^,]*/\14/"
    done >out
    script report.py out "$data/schema1.jsonl" --history=commit --out=page.html --tables=t --figures=f
    run -1 grep '<b>' page.html
    grep -qF '<td>=&lt;b&gt;&quot;a&quot;|`b`,$\frac$</td>' page.html
    python3 -c 'import csv, json, sys, xml.dom.minidom
assert "frac$" in xml.dom.minidom.parse("f/1-history.svg").toxml()
def column(file, name): return [row[name] for row in csv.DictReader(open(f"t/{file}.csv"))]
assert column("1-changes", "step") == column("1-history", "step")[1:] == [chr(39) + sys.argv[1]]
assert json.loads(column("cases", "labels")[1]) == {"commit": sys.argv[1]}' "$odd"
    grep -qF '=\textless{}b\textgreater{}\texttt{\char34}a\texttt{\char34}\textbar{}\textasciigrave{}b' t/1-changes.tex
    needs pdflatex --version
    cd t && TEXMFVAR=$PWD/fonts pdflatex -halt-on-error -interaction=nonstopmode -no-shell-escape tables
}

@test "a history needs records with the label, and labels that are text" {
    needs python3 -c "import matplotlib"
    run -2 script report.py "$data/schema1.jsonl" --history=commit
    [[ $output == *"no records with --label=commit=VALUE" ]]
    run -2 script report.py "$data/schema1.jsonl" --history=commit --baseline="ref csr"
    [[ $output == *"--history has no speed-ups"* ]]
    echo '{"schema":1,"matrix":"a","status":"failed","labels":{"commit":[]}}' >out
    run -2 script report.py out --history=commit
    [[ $output == *"out:1: labels cannot be "* ]]
}
