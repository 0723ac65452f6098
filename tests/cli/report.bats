#!/usr/bin/env bats
# shellcheck disable=SC2154  # common.bash sets $data
# shellcheck disable=SC2016 # An odd name must stay text.

load common

# record MATRIX BACKEND FORMAT ALG TIME [FIELDS]
record() {
    printf '{"schema":1,"matrix":"%s","backend":"%s","format":"%s","alg":"%s","time_us":%s,' "${@:1:5}"
    printf '"nnz":9,"op":"spmv","status":"ok"%s}\n' "${6:+,$6}"
}

@test "a sweep gives a self-contained page with its failures, and each figure in each format" {
    needs python3 -c "import matplotlib"
    name='<img src=x>$\frac$.mtx'
    cp "$data/four.mtx" "$name"
    run -2 "$SPBENCH" sweep --results=out "$name" '<b>absent' -- --format=bsr --block=2,3 --loops=3 \
        --timing=cold
    script report.py out --out=page.html --figures=figures --format=svg,png,pdf
    [[ $(grep -o '<img [^>]*src="data:image/svg' page.html | wc -l) == $(find figures -name '*.svg' | wc -l) ]]
    run -1 grep -E 'src=x>|<b>|https?:' page.html
    grep -q '&lt;b&gt;absent: cannot open' page.html
    for figure in speedup roofline gflops profile bandwidth blocks setup memory; do
        grep -q '<svg' figures/1-$figure.svg
        [[ $(head -c 4 figures/1-$figure.pdf) == %PDF && $(head -c 4 figures/1-$figure.png) == *PNG ]]
    done
}

@test "only a case that read memory is shown as a share of its bandwidth" {
    needs python3 -c "import matplotlib"
    for fields in '"gbps":5,"cached":true' '"gbps":28' '"gbps":5,"cached":false'; do
        [[ ! -e figures/1-bandwidth.svg ]]
        record a cpu csr default 12 "\"gflops\":1,\"peak_gbps\":10,$fields" >out
        script report.py out --out=page.html --figures=figures --format=svg
    done
    [[ -e figures/1-bandwidth.svg ]]
}

@test "speed-ups set spbench's default against verified cases of the same setting" {
    needs python3 -c "import matplotlib"
    {
        record a cusparse csr default 12
        record a cusparse coo alg2 6 '"unknown":{}'
        record a cusparse sell default 1 '"status":"wrong"'
        record a cusparse csr default 1 '"op":"spmm","nrhs":4,"layout":"row"'
        record a cuda tuned default 4
        record a cuda tuned panel 2
    } >out
    script report.py out --out=page.html
    grep -q '>3.00</td><td data-number="1.5">1.50</td></tr>' page.html
    grep -q '<h2>spmm nrhs=4 layout=row</h2>' page.html
    grep -q '<h2>Failures</h2>.*<td>cusparse sell</td>' page.html
}

# The text of a page's table rows, with | between the cells.
rows() {
    sed 's/<tr>/\n/g; s/<\/t[dh]>/|/g; s/<[^>]*>//g' page.html
}

@test "algorithms are not pooled, and what a method declined is counted and shown" {
    needs python3 -c "import matplotlib"
    {
        for name in a b c d; do record $name cusparse csr default 12; done
        record a mine csr one 12 && record a mine csr two 2
        record b mine csr one 3 && record b mine csr two 12
        record c mine csr one null '"status":"unsupported","reason":"too\u001b\u009b\nwide"'
        record c mine csr two 1 '"status":"wrong"'
        record e mine csr one null '"status":"unsupported"'
    } >out
    script report.py out --out=page.html --method="mine csr one" --figures=figures
    rows | grep -qF 'mine csr one|2|2|0|1|2.00|2 of 5|'
    rows | grep -qF 'mine csr two|2|0|1|2|2.45|2 of 5|'
    rows | grep -q '^c|9|cusparse csr|.*|declined|declined|'
    rows | grep -qF 'c|mine csr one|spmv|unsupported|too???wide|'
    grep -q 'geomean 2.00 on 2 of 5' figures/1-speedup.svg
    [[ $(grep -c -- '<!--  declined -->' figures/1-speedup.svg) == 2 ]]
    run -2 script report.py out --method="mine csr"
    [[ $output == *"mine csr one, mine csr two"* ]]
}

@test "a repeated case counts by its median, a choice is disclosed, and transposes stay apart" {
    needs python3 -c "import matplotlib"
    explicit='"trans":"t","transpose":"explicit"'
    {
        record a cusparse csr default 30 '"trans":"t","transpose":"native"'
        record a cusparse csr default 15 "$explicit"
        for time in 1 10 11; do record a cuda tuned default $time "$explicit"; done
        for block in 3 5; do record a cuda bsr default $block "$explicit,\"block\":$block"; done
    } >out
    script report.py out --out=page.html
    rows | grep -qF 'cuda tuned|1|0|0|0||1.50|'
    rows | grep -qF 'cuda bsr|1|0|0|0|block|5.00|'
    [[ $(grep -o '<h2>spmv[^<]*' page.html | xargs) == *transpose=native*transpose=explicit ]]
}

@test "packed has figures of its own, beside tuned's" {
    needs python3 -c "import matplotlib"
    {
        record a cusparse csr default 12
        record a cuda tuned default 6
        record a cuda packed default 3 '"depends_on_values":true'
    } >out
    script report.py out --out=page.html --figures=figures
    grep -q 'cuda tuned over cusparse csr.*cuda packed over cusparse csr' page.html
    grep -q '>2.00</td><td[^>]*>2.00</td><td[^>]*>4.00</td><td[^>]*>4.00</td></tr>' page.html
    grep -q 'Depends on the values.*: cuda packed' page.html
    grep -q 'geomean 2.00' figures/1-speedup.svg
    grep -q 'geomean 4.00' figures/1-speedup-packed.svg
}

@test "the report and compare agree on what is one case, and on what a retry has replaced" {
    needs python3 -c "import matplotlib"
    {
        record resized cpu csr default 1 '"job":"r","job_bytes":1,"status":"wrong"'
        record resized cpu csr default 1 '"job":"r","job_bytes":2,"job_exit":0'
        record cramped cpu csr default 1 '"job":"c","job_bytes":1,"status":"no_memory"'
        record cramped "" "" "" 1 '"job":"c","job_bytes":1,"status":"timeout","job_exit":4'
        record cramped cpu csr default 1 '"job":"c","job_bytes":1,"job_exit":0'
        record twin cpu csr default 1 '"deterministic_requested":false'
        record twin cpu csr default 1 '"deterministic_requested":true'
    } >out
    run -0 "$SPBENCH" compare out out
    [[ ${lines[-1]} == "0 wrong, 0 missing, 0 slower, 0 faster, 4 same, 0 new" ]]
    script report.py out --out=page.html
    grep -q 'Records: 4 ok\.' page.html
    [[ $(grep -o '<h2>spmv[^<]*' page.html | xargs) == "<h2>spmv <h2>spmv deterministic" ]]
}

@test "matrices that share a name and plug-ins that differ are not pooled, and a byte order mark is read" {
    needs python3 -c "import matplotlib"
    for root in here there; do
        printf '\xef\xbb\xbf' >$root
        for step in 1 2 3; do
            fields="\"fingerprint\":\"f\",\"job_plugins\":\"$root\""
            record $root/step$step/K.mtx ref csr default 12 "$fields"
            record $root/step$step/K.mtx mine csr default ${#root} "$fields"
        done >>$root
    done
    script report.py here there --out=page.html
    rows | grep -qF 'ref csr|3|0|0|0|1.00|3 of 3|'
    rows | grep -qF 'mine csr build here|3|0|0|0|3.00|3 of 3|'
    rows | grep -qF 'mine csr build there|3|0|0|0|2.40|3 of 3|'
}

@test "no table or figure of an earlier report stays, and other files are untouched" {
    needs python3 -c "import matplotlib"
    record a ref csr default 1 '"gflops":1' >one
    { cat one && record a ref csr default 1 '"gflops":1,"type":"f32"'; } >two
    script report.py two --tables=paper --figures=paper --format=pdf
    [[ -n $(compgen -G 'paper/2-*.pdf') && -e paper/2-summary.tex ]]
    touch paper/{3-summary.csv,2-notes.tex}
    script report.py one --tables=paper --figures=paper
    [[ $(echo paper/[2-9]*) == "paper/2-notes.tex paper/3-summary.csv" && -z $(compgen -G 'paper/*.pdf') ]]
}

@test "bad input is refused with its line, and nothing is overwritten" {
    needs python3 -c "import matplotlib"
    echo kept >page.html
    for line in '{"schema":1,"ma' "$(record a cpu csr default '"fast"')"; do
        { record a cpu csr default 1 && echo "$line"; } >out
        run -2 script report.py out --out=page.html
        [[ $output == "report.py: out:2: "* && $(<page.html) == kept ]]
    done
    record a cpu csr default 1 >out
    run -2 script report.py out --out=./out
    run -4 script report.py out --out=page.html/below
}

@test "the job page on the best format runs as it is written" {
    needs python3 -c "import matplotlib"
    as_in_checkout
    ln -s "$BATS_TEST_DIRNAME/../../matrices" .
    run -0 bash -e <(page_code best-format.md sh | sed 's/ --format=/ --loops=3 --warmup=0&/')
    [[ $output == *Fastest* ]]
    grep -q 'BSR block size' blocks.html
}
