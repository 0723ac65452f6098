#!/usr/bin/env bats
# shellcheck disable=SC2154  # common.bash sets $data

load common

serve() {
    needs python3 --version
    needs curl --version
    mkdir -p site/MM/G site/files
    for name in small large complex flaky cut; do
        mkdir $name
        cp "$data/three.mtx" $name/$name.mtx
        tar -czf site/MM/G/$name.tar.gz $name
    done
    printf '%s\n' 3 date 'G,small,3,3,4,1,0,0,0,0,0,circuit problem,5' \
        'G,large,3,3,900,1,0,0,0,0,0,Circuit graph,1000' 'G,complex,3,3,50,0,0,0,0,0,0,other,50' \
        >site/files/ssstats.csv
    python3 "$BATS_TEST_DIRNAME/collection_server.py" &>requests 3>&- &
    server=$!
    eventually test -s port
    export SPBENCH_MATRICES="$PWD/the cache" no_proxy=127.0.0.1
}

# No test can reach the live site: the address is always the local server's.
fetch() {
    SPBENCH_COLLECTION_URL=http://127.0.0.1:$(<port) script fetch.sh "$@"
}

teardown() {
    [[ -z ${server:-} ]] || kill "$server"
}

cached() {
    find "$SPBENCH_MATRICES" -type f -printf '%f\n' | LC_ALL=C sort | xargs
}

@test "names and sets are fetched through a redirect, once, and spbench finds them" {
    serve
    printf '%s\n' '# ss:G/no' '"my ss:file #2.mtx" --b=ss:G/large' 'gen:dense,n=2' '"ss:G/large" --tile=2 # ss:G/no' ss:G/small >a.set
    run -0 fetch G/small a.set
    [[ $(cached) == "large.tar.gz small.tar.gz" ]]
    run -0 fetch ss:G/small
    [[ $(grep -c 'GET /site/' requests) == 2 ]]
    [[ $(records ss:G/small --backend=ref | fields rows) == 3 ]]
}

@test "a set may be named and end its lines as on other systems, and an unpacked matrix is kept" {
    serve
    printf '\xef\xbb\xbfss:G/small # one\rss:G/large\r' >A.SET
    mkdir -p "$SPBENCH_MATRICES/G/large"
    cp "$data/three.mtx" "$SPBENCH_MATRICES/G/large/large.mtx"
    [[ $(fetch A.SET | xargs) == "ss:G/small ss:G/large" && $(cached) == "large.mtx small.tar.gz" ]]
}

statuses() {
    sed -n 's/.*"GET \/site.*" \([0-9]*\) .*/\1/p' requests | xargs
}

has_only_flaky() {
    cmp site/MM/G/flaky.tar.gz "$SPBENCH_MATRICES/G/flaky.tar.gz"
    [[ $(cached) == flaky.tar.gz ]]
}

@test "a cut download is continued by the next try" {
    serve
    run -0 fetch G/flaky
    has_only_flaky
    [[ $(statuses) == "200 206" ]]
}

@test "a cut download is continued by the next run, also after a kill" {
    serve
    run -1 fetch --retries=0 G/flaky
    cp "$SPBENCH_MATRICES"/.fetch-* half
    draft=$(echo "$SPBENCH_MATRICES"/.fetch-*)
    run -0 fetch --retries=0 G/flaky
    has_only_flaky
    rm -r "$SPBENCH_MATRICES/G"
    cp half "$draft$HOSTNAME-99999999"
    run -0 fetch --retries=0 G/flaky
    has_only_flaky
    [[ $(statuses) == "200 206 206" ]]
}

@test "a download starts again if the server takes no ranges, or the part does not belong" {
    serve
    run -1 fetch --retries=0 G/flaky
    draft=$(echo "$SPBENCH_MATRICES"/.fetch-*)
    touch no-ranges
    run -0 fetch --retries=0 G/flaky
    has_only_flaky
    rm no-ranges
    for bytes in 20 9000; do
        rm -r "$SPBENCH_MATRICES/G"
        head -c $bytes /dev/zero >"$draft"
        run -0 fetch --retries=0 G/flaky
        has_only_flaky
    done
    [[ $(statuses) == "200 200 200 206 200 416 200" ]]
}

@test "what is cut, damaged, absent or an error page gets no name, and the rest is fetched" {
    serve
    echo "<html>Sorry</html>" >site/MM/G/page.tar.gz
    cp site/MM/G/small.tar.gz site/MM/G/other.tar.gz
    truncate --size=-4 site/MM/G/large.tar.gz
    run -1 fetch --retries=0 G/cut G/page G/other G/large G/absent G/small
    [[ ${lines[-1]} == *": G/cut G/page G/other G/large G/absent" && $(cached) == ".fetch-G%cut.tar.gz@ small.tar.gz" ]]
}

@test "filters choose from the index, and a dry run fetches no matrix" {
    serve
    chosen() { fetch --dry-run "$@" | xargs; }
    [[ $(chosen --kind=circuit) == "ss:G/small ss:G/large" ]]
    [[ $(chosen --min-nnz=5 --max-nnz 999) == "ss:G/small ss:G/complex" ]]
    [[ $(chosen --field=complex) == ss:G/complex && $(chosen --all | wc -w) == 3 ]]
    [[ $(chosen --field=real G/large G/complex) == ss:G/large && $(cached) == ssstats.csv ]]
    run -2 fetch --field=real G/unknown
    [[ $output == *"ss:G/unknown is not in"* ]]
    run -0 fetch --min-nnz=1000
    [[ $(cached) == "large.tar.gz ssstats.csv" ]]
}

@test "an error page is not taken for the index" {
    serve
    echo "<html>Sorry</html>" >site/files/ssstats.csv
    run -1 fetch --retries=0 --all
    [[ -z $(cached) ]]
}

@test "an index that was cut inside its last number is not kept" {
    serve
    truncate --size=-2 site/files/ssstats.csv
    run -1 fetch --retries=0 --dry-run --all
    [[ -z $(cached) ]]
}

@test "the user's .curlrc does not alter a download" {
    serve
    echo include >.curlrc
    HOME=$PWD CURL_HOME=$PWD run -0 fetch --retries=0 G/small
    cmp site/MM/G/small.tar.gz "$SPBENCH_MATRICES/G/small.tar.gz"
}

@test "a busy server is given the time that it asks for, up to a limit" {
    serve
    mkdir bin
    # shellcheck disable=SC2016 # The stand-in expands it.
    printf '#!/bin/sh\necho "$1" >>pauses\n' >bin/sleep
    chmod +x bin/sleep
    for request in 120 "Fri, 01 Jan 2100 00:00:00 GMT" "Sat, 01 Jan 2000 00:00:00 GMT" soon; do
        echo "$request" >busy
        PATH=$PWD/bin:$PATH run -0 fetch G/small
        rm "$SPBENCH_MATRICES/G/small.tar.gz"
    done
    [[ $(xargs <pauses) == "120 900 1 1" ]]
}

@test "bad usage makes no request" {
    serve
    for argument in ../G/small G/../x "G/a b" --min-nnz=1e6 --field=pattern --dry absent.set --dry-run; do
        run -2 fetch "$argument"
    done
    [[ ! -s requests ]]
}

@test "the job page on the whole collection runs as it is written, on GPUs and under Slurm" {
    needs parallel --version
    needs python3 -c "import matplotlib"
    serve
    mkdir checkout && cd checkout && as_in_checkout
    cat >../page <<END
sbatch() {
    for task in 1 2 3 4; do
        SLURM_ARRAY_TASK_ID=\$task SLURM_ARRAY_TASK_MIN=1 SLURM_ARRAY_TASK_MAX=4 SLURM_ARRAY_TASK_COUNT=4 "\${@:4}"
    done
}
$(page_code whole-collection.md sh | sed 's/--alg=all/& --loops=3 --warmup=0 --backend=ref,cpu/')
END
    HOME=$PWD SPBENCH_COLLECTION_URL=http://127.0.0.1:$(<../port) bash -e ../page
    [[ $(fields matrix <collection.jsonl | xargs -n1 | sort -u | xargs) == "ss:G/complex ss:G/large ss:G/small" ]]
    grep -q ss:G/large report.html
    [[ -s figures/1-speedup.pdf ]]
}
