#!/usr/bin/env bats
# What the report writes for a paper, and its page at a large size.
# shellcheck disable=SC2016 # An odd name must stay text.

load common

needs_report() {
    [[ -z $SPBENCH_SANITIZED ]] || skip "the report is the same in every build"
    needs python3 -c "import matplotlib"
}

# record MATRIX BACKEND FORMAT TIME [FIELDS]: later fields replace the usual ones.
record() {
    printf '{"schema":1,"matrix":"%s","backend":"%s","format":"%s","time_us":%s,' "${@:1:4}"
    printf '"alg":"default","op":"spmv","status":"ok"%s}\n' "${5:+,$5}"
}

# summary SECTION: "method/geomean" of each row, with | between them.
summary() {
    awk -F, 'NR > 1 { printf "%s/%s|", $2, $7 }' "t/$1-summary.csv"
}

tables() {
    script report.py out --tables=t "$@"
}

# compile FOLDER DOCUMENT: leaves the text of the PDF in the file "typeset".
compile() {
    (cd "$1" && TEXMFVAR=$PWD/fonts pdflatex -halt-on-error -interaction=nonstopmode -no-shell-escape "$2")
    pdftotext -layout "$1/$2.pdf" typeset
}

@test "the tables equal an independent calculation, and compile with names that LaTeX would read" {
    needs_report
    python3 "$BATS_TEST_DIRNAME/paper_results.py" >out
    tables --methods="my_kernel csr" --name="my_kernel csr=Ours_1 & 2%" --figures=f
    python3 "$BATS_TEST_DIRNAME/paper_results.py" t
    grep -q 'id="error-bars"' f/1-speedup.svg
    grep -q 'id="error-bars"' f/1-gflops.svg
    for fact in "spbench 0.1.0 (2026-01-02)" "H100 & co, with driver 580, cuSPARSE 12.6.3, a power limit of 700 W and ECC on" \
        "7 matrices with 10,000,000 to 70,000,000 entries" "run 3 times" "over best cuSPARSE" NVML; do
        grep -qF "$fact" t/1-method.txt
    done
    needs kpsewhich booktabs.sty
    needs pdftotext -v
    compile t tables
    # TeX's first fonts draw an underscore as a rule, which is no character of the PDF.
    for name in '^a.\?b .*10,000,000' '^50% .*20,000,000' '^R&D .*30,000,000' '^#1\$x.\+2.\+{y}\\z ' \
        '^\[a\]--<b>|\* ' '^=1+1 .*declined' '(U+77E9).*failed' '^Ours.1 & 2% '; do
        sed 's/^ *//' typeset | grep -q "$name"
    done
}

@test "any method or group is a baseline, and methods can be chosen, named and split" {
    needs_report
    {
        record a cusparse csr 12
        record a cusparse csr 8 '"alg":"alg2"'
        record a cusparse coo 6
        record a cuda tuned 4
        record a cuda tuned 3 '"alg":"panel"'
        record a cuda packed 1
        record a cuda bsr 24 '"block":2'
        record a cuda bsr 48 '"block":3'
        record a cuda coo null '"status":"unsupported"'
        record '=b' cuda tuned 4 '"type":"f32"'
    } >out
    tables
    [[ $(summary 1) == "best cuSPARSE/1|cuda bsr/0.25|cuda packed/6|cuda tuned/1.5|cusparse coo/1|cusparse csr/0.5|" ]]
    grep -q "^spmv f32,'=b," t/2-matrices.csv
    run -0 tables --baseline="best cusparse csr" --methods="best cuda,cuda tuned" --name="best cuda=Best"
    [[ $(summary 1) == "Best/2.666667|cuda tuned/2|best cusparse csr/1|" && $(summary 2) == "Best/|cuda tuned/|" ]]
    [[ $output == *"section 2 (spmv f32) lacks the baseline"* ]]
    tables --baseline="cuda tuned panel" --methods="cuda bsr,cusparse csr" --split=alg,block
    [[ $(summary 1) == "cuda bsr block 2/0.125|cuda bsr block 3/0.0625|cusparse csr/0.25|cusparse csr alg2/0.375|cuda tuned panel/1|" ]]
    record a cuda bsr 96 '"block":16' >>out
    tables --methods="cuda bsr" --split=block --name="cuda bsr=Ours"
    [[ $(summary 1) == "Ours block 2/0.25|Ours block 3/0.125|Ours block 16/0.0625|"* ]]
    run -2 tables --baseline="cuda bsr" --split=block
    [[ $output == *"'cuda bsr' is split into several; try "*"cuda bsr block 2"* ]]
    rm -r t
    for option in --baseline="cuda coo" --methods="cuda tuned,absent" --name=absent=x --name="cuda tuned" --split=matrix; do
        run -2 tables "$option"
        [[ $output == *"${option%%=*}"* && ! -e t ]]
    done
}

@test "reordered cases have a section of their own, and packed ones a mark under any name" {
    needs_report
    {
        record a cusparse csr 12
        record a cuda packed 3 '"reorder":"none"'
        record a cusparse csr 4 '"reorder":"rcm","reorder_us":400'
        record a cuda packed 2 '"reorder":"rcm","reorder_us":400'
    } >out
    tables --methods="cuda packed" --name="cuda packed=Ours" --figures=f
    [[ $(summary 1) == "Ours/4|"* && $(summary 2) == "Ours/2|"* ]]
    grep -q '^spmv reorder=rcm,Ours,best cuSPARSE,true,.*,200,,,0$' t/2-summary.csv
    [[ $(grep -l 'reordered (rcm)' t/* | xargs) == "t/2-matrices.tex t/2-method.tex t/2-method.txt t/2-summary.tex" ]]
    [[ $(grep -l 'Ours..\\dagger' t/1-* | xargs) == "t/1-matrices.tex t/1-summary.tex" ]]
    grep -q 'Ours (value-dependent)' f/1-speedup.svg
    grep -q 'reorder=rcm' f/2-speedup.svg
}

@test "a kernel that ran without cuSPARSE, under another path, meets its baseline" {
    needs_report
    record data/a.mtx.gz cusparse csr 12 '"fingerprint":"1","gpu":"H100","cusparse":"12.6.3"' >baseline
    {
        record ./a.npz cuda tuned 4 '"fingerprint":"1","gpu":"H100","noise":0.2'
        record a.npz cuda csr 6 '"fingerprint":"2","gpu":"H100"'
        record a.npz cuda tuned 3 '"fingerprint":"1","gpu":"A100"'
        printf '{"schema":1,"matrix":"b","status":"timeout","job":"7","cpu":"another"}\n'
    } >out
    script report.py baseline out --tables=t --methods="cuda tuned,cuda csr"
    [[ $(summary 1) == "cuda tuned/3|cuda csr/|best cuSPARSE/1|" && $(summary 2) == "cuda tuned/|" ]]
    grep -q 'on 2 matrices.*In 1 of 3 runs the time is uncertain' t/1-method.txt
    run -1 grep -q 'could not finish' t/1-method.txt
}

@test "a plug-in's crash in a sweep is that kernel's failure" {
    needs_report
    ulimit -c 0
    for alg in folds_alpha_in crashes; do
        "$SPBENCH" sweep --results=out gen:dense,n=$((${#alg})) -- --backend=ref,mistakes --format=csr \
            --plugin="$SPBENCH_TESTS/plugin_mistakes.so" --alg=default,$alg --loops=3 || true
    done
    grep -q 'signal 11 ([^)]*) in the kernel mistakes csr crashes"' out
    tables --methods="mistakes csr crashes,mistakes csr folds_alpha_in"
    [[ $(cut -d, -f2,16,17 t/1-summary.csv | xargs) == "method,failed,not_run mistakes csr crashes,1,1 mistakes csr folds_alpha_in,0,1 "* ]]
    grep -q 'could not finish 1 matrix' t/1-method.txt
}

@test "speed-up is plotted against nrhs on the matrices that have every nrhs, and against structure" {
    needs_report
    for case in a/4 b/4 c/4 a/8 b/8; do
        about="\"op\":\"spmm\",\"nrhs\":${case#*/},\"rows\":10,\"nnz\":50,\"longest_row\":20"
        record "${case%/*}" cusparse csr 12 "$about"
        record "${case%/*}" cuda csr "${case#*/}" "$about"
    done >out
    script report.py out --figures=f --format=svg,pdf
    grep -q 'cuda csr, on 2 ' f/1-nrhs.svg
    grep -q 'Mean row length' f/1-structure.svg
    grep -q 'Imbalance' f/1-structure.svg
    [[ ! -e f/2-nrhs.svg && $(head -c 4 f/1-nrhs.pdf) == %PDF ]]
    run -1 grep -q error-bars f/1-speedup.svg
}

@test "a large page leaves the cases to the CSV, sorts and filters in a browser, and has long tables" {
    needs_report
    "$BATS_TEST_DIRNAME/../../benchmarks/large_results.py" 12000 --write=out
    tables --out=page.html --methods="cuda tuned"
    (($(wc -c <page.html) < 2000000 && $(wc -l <t/cases.csv) == 12001))
    grep -q '12,000 records are too many' page.html
    needs chromium-headless-shell --version
    { cat page.html && echo "<script>$(<"$BATS_TEST_DIRNAME/page_in_browser.js")</script>"; } >used.html
    # Root cannot use the sandbox. The page is the test's own, and no host name resolves.
    HOME=$PWD chromium-headless-shell --no-sandbox --disable-gpu --host-resolver-rules="MAP * ~NOTFOUND" \
        --dump-dom "file://$PWD/used.html" 2>/dev/null | grep -o '<title>.*</title>' >seen
    diff - seen <<<"<title>rising falling rising rising ss:Group7/matrix_7 ss:Group7/matrix_177 8 images</title>"
    needs kpsewhich booktabs.sty
    needs pdftotext -v
    compile t tables
    (($(grep -c '^ *matrix.[0-9]' typeset) == 188 && $(grep -c 'Matrix  *Rows' typeset) > 1))
}

@test "the job page's commands lead to a paper, with the CPU's back ends in place of the GPU's" {
    needs_report
    as_in_checkout
    ln -s "$SPBENCH_TESTS/plugin_sample.so" sample.so
    mkdir matrices
    printf 'gen:grid,n=%dx4x4 --loops=3 --warmup=0\n' 3 4 >matrices/williams.set
    page_code paper.md sh | sed -E 's/warp/sample/g; s/cusparse|cuSPARSE/ref/; s/cuda/cpu/g' | bash -e
    [[ $(cut -d, -f2,3,6 paper/1-summary.csv | tail -n +2 | xargs) == "Ours,best ref,2 spbench,best ref,2 best ref,best ref,2" ]]
    grep -q 'run 3 times' paper/1-method.txt
    grep -q ',cpu tuned portable,cpu csr,' ablation/1-summary.csv
    needs kpsewhich booktabs.sty
    needs pdftotext -v
    page_code paper.md latex >article.tex
    compile . article
    grep -q 'Flops for each byte moved' typeset
    grep -q 'Ours .*spbench' typeset
}

@test "a figure has the width asked for, text of 7 pt or more, and its title unless that is dropped" {
    needs_report
    for matrix in a b; do
        record $matrix cusparse csr 8 '"nnz":10,"bytes":120,"setup_us":8,"gpu":"Some GPU"'
        record $matrix cuda csr 4 '"nnz":10,"bytes":120,"setup_us":8,"gpu":"Some GPU"'
        record $matrix cuda tuned 2 '"nnz":10,"bytes":90,"setup_us":50,"gpu":"Some GPU"'
    done >out
    script report.py out --figures=column
    script report.py out --figures=page --width=18cm --no-titles
    for figure in speedup grouped setup memory; do
        grep -q 'width="239.76pt"' column/1-$figure.svg
        grep -q 'width="510.2' page/1-$figure.svg
        grep -q 'Some GPU' column/1-$figure.svg
        run -1 grep -q 'Some GPU' page/1-$figure.svg
        # A glyph is 100 points high before it is scaled.
        [[ $(grep -o 'scale(0\.[0-9]* -' column/1-$figure.svg | sort -u) == 'scale(0.07 -' ]]
    done
    grep -q 'cuda tuned' column/1-grouped.svg
    run -2 script report.py out --figures=f --width=3
    [[ $output == *"not a length"* ]]
}

@test "a format that a back end never offered is not listed as declined" {
    needs_report
    "$SPBENCH" gen:grid,n=4x4x4 --plugin="$SPBENCH_TESTS/plugin_sample.so" --backend=sample,cpu \
        --format=csr,bsr --loops=3 --output=json >out
    grep -q 'sample has no bsr kernel' out
    record other mine csr null '"status":"unsupported","reason":"too wide"' >>out
    script report.py out --out=page.html
    declined=$(grep -Pzo '(?s)<section id="declined">.*?</section>' page.html | tr -d '\0')
    [[ $declined == *"too wide"* && $declined != *"sample bsr"* ]]
}
