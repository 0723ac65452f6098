#!/usr/bin/env bats
# shellcheck disable=SC2154  # common.bash sets $data
# shellcheck disable=SC2016,SC1003,SC2030,SC2031 # Odd names must stay text; tests are subshells.
load common

quick=(--backend=ref --loops=1 --warmup=0)

sweep() {
    "$SPBENCH" sweep --results=out "$@" -- "${quick[@]}"
}

dense_set() {
    for n in $(seq "$1"); do echo "gen:dense,n=$n"; done >dense.set
}

cases() {
    sed -E 's/.*"matrix":("[^"]*").*("backend".*"threads":[a-z0-9]*).*("status":"[a-z_]*").*/\1\2\3/' \
        "$@" | sort
}

# The processes that have this test's folder as theirs, and a word in their command line.
running() {
    local process
    for process in /proc/[0-9]*; do
        [[ ! $process/cwd -ef . ]] || ! grep -qszx -- "$1" "$process/cmdline" || echo "${process##*/}"
    done
}

count_is() {
    [[ $(running "$1" | wc -l) == "$2" ]]
}

@test "a second run adds nothing, however the options and the path are spelt" {
    cp "$data/three.mtx" .
    run -0 sweep three.mtx gen:dense,n=2 ./three.mtx
    [[ $output == *"[1/2] three.mtx: 1 verified; about "*" left"* ]]
    cp out first
    run -0 "$SPBENCH" sweep gen:dense,n=2 "$PWD/three.mtx" --results out -- \
        --warmup 0 --seed=1 --loops=7 --loops 1 --backend=ref
    [[ $output == *"2 were skipped"* && $(wc -l <out) == 2 ]]
    cmp out first
}

@test "a changed option or a changed file is not finished" {
    cp "$data/three.mtx" a.mtx
    sweep a.mtx
    quick+=(--seed=2)
    sweep a.mtx
    cp "$data/four.mtx" a.mtx
    sweep a.mtx
    sweep a.mtx
    [[ $(fields rows seed <out) == "3/1 3/2 4/2" && $(wc -l <out) == 3 ]]
}

@test "a broken file, a lack of memory and a hang become whole records, and the sweep goes on" {
    echo nonsense >broken.mtx
    mkfifo hangs.mtx
    run -2 sweep broken.mtx absent.mtx gen:dense,n=9000000 gen:dense,n=2
    run -1 sweep --timeout=0.1 hangs.mtx
    [[ $(fields status <out) == "failed no_memory ok timeout" && $(wc -l <out) == 5 ]]
    grep -q '"reason":"broken.mtx:1: ' out
    [[ $(while read -r line; do grep -o '"[a-z_]*":' <<<"$line" | cksum; done <out | uniq | wc -l) == 1 ]]
    count_is hangs.mtx 0
}

@test "a crash becomes a record" {
    mkfifo hangs.mtx
    ulimit -c 0
    "$SPBENCH" sweep --results=out hangs.mtx gen:dense,n=2 -- "${quick[@]}" 3>&- &
    eventually count_is hangs.mtx 2
    kill -ABRT "$(running hangs.mtx | grep -vx $!)"
    wait $! || code=$?
    [[ $code == 1 && $(fields status <out) == "failed ok" ]]
    grep -q "crashed with signal 6" out
}

@test "a failure is kept until --retry, more time or a mended file" {
    echo nonsense >broken.mtx
    mkfifo hangs.mtx
    run -2 sweep broken.mtx
    run -2 sweep broken.mtx
    [[ $(wc -l <out) == 1 ]]
    run -2 sweep --retry broken.mtx
    cp "$data/three.mtx" broken.mtx
    run -0 sweep broken.mtx
    [[ $(wc -l <out) == 3 ]]
    run -0 "$SPBENCH" compare out out
    for limit in 0.1 0.1 0.05 0.2; do run -1 sweep --timeout=$limit hangs.mtx; done
    [[ $(grep -c '"status":"timeout"' out) == 2 ]]
}

@test "a wrong result fails the sweep, also when it is resumed" {
    quick=(--backend=faulty "--alg=gives-nan,drifts" --loops=1)
    SPBENCH=$SPBENCH_TESTS/faulty
    run -1 sweep gen:dense,n=4
    run -1 sweep gen:dense,n=4
    [[ $(fields status <out) == "wrong ok" ]]
}

@test "a back end that is absent stops the sweep and finishes nothing" {
    quick=(--backend=cusparse)
    run -4 sweep gen:dense,n=2 gen:dense,n=3
    [[ $output == "spbench: no GPU"* && ! -s out ]]
}

@test "cut off at any byte, the results resume with every case once" {
    quick+=("--type=f64,f32,f16")
    dense_set 2
    sweep dense.set
    mv out whole
    line=$(head -n 1 whole | wc -c)
    for bytes in 1 10 $((line - 1)) "$line" $((line + 1)) $((line * 5 / 2)) $((line * 7 / 2)) -1 -2; do
        head -c "$bytes" whole >out
        sweep dense.set
        diff <(cases whole) <(cases out)
        [[ $(grep -c '"job_exit":0}$' out) == 2 ]]
    done
}

@test "killed at random moments, the results resume with every case once" {
    quick+=("--type=f64,f32,f16,bf16" "--index=32,64")
    dense_set 12
    sweep dense.set
    mv out whole
    touch out
    for _ in {1..15}; do
        "$SPBENCH" sweep --results=out dense.set -- "${quick[@]}" 2>/dev/null 3>&- &
        # Each kill follows some progress, so that they spread over the sweep on any machine.
        goal=$(($(wc -l <out) + RANDOM % 8))
        while (($(wc -l <out) < goal)) && kill -0 $! 2>/dev/null; do sleep 0.002; done
        sleep "0.00$((RANDOM % 10))"
        kill -9 $! 2>/dev/null || true
        wait $! || true
    done
    sweep dense.set
    [[ $(wc -l <out) == 96 ]]
    diff <(cases whole) <(cases out)
}

@test "no child outlives a killed sweep" {
    mkfifo hangs.mtx
    "$SPBENCH" sweep --results=out hangs.mtx 3>&- &
    eventually count_is hangs.mtx 2
    kill -9 $!
    eventually count_is hangs.mtx 0
    [[ ! -s out ]]
}

@test "any file name works, in a folder and in a set" {
    mkdir -p "in/a b" in/.hidden
    for name in "a b/c d" $'new\nline' $'\xff' '"q\' '$(touch ran)' -dash '#*' .hidden/h; do
        cp "$data/three.mtx" "in/$name.mtx"
    done
    echo text >in/README
    sweep in
    sweep in/
    [[ $(grep -c '"status":"ok"' out) == 7 && $(wc -l <out) == 7 && ! -e ran ]]
    printf '%s\r\n' '# a comment' '' '"a b/c d.mtx" --loops=2 # wins' "'#*.mtx'" 'a\ b/c\ d.mtx' >in/a.set
    sweep in/a.set
    [[ $(wc -l <out) == 8 && $(tail -n 1 out | fields loops) == 2 ]]
}

@test "a matrix that only has a side file's name runs" {
    mkdir poisson
    cp "$data/four.mtx" poisson/poisson.mtx
    cp "$data/three.mtx" poisson/poisson_3d.mtx
    cp "$data/three.mtx" poisson/poisson_b.mtx
    cp "$data/formats/four.npz" poisson/poisson_large.npz
    printf '%s\n' '%%MatrixMarket matrix coordinate real general' '3 2 1' '1 1 1' >poisson/poisson_p.mtx
    run -0 sweep poisson
    [[ $output != *"left out"* && $(grep -c '"status":"ok"' out) == 5 ]]
}

@test "a packed file that differs from its neighbour only at the end runs too" {
    mkdir in
    matrix() { "$SPBENCH" convert gen:dense,n=120 - | sed "\$s/[^ ]*\$/$1/" >in/K.mtx; }
    matrix 1
    gzip -k in/K.mtx
    tar -C in -cf in/K.tar K.mtx
    sweep in
    [[ $(fields matrix <out) == in/K.mtx ]]
    for value in 2 11; do
        matrix $value
        rm out
        sweep in
        [[ $(fields matrix <out) == "in/K.mtx in/K.mtx.gz in/K.tar" ]]
    done
}

@test "files that are no matrices are named and left out, but a damaged matrix fails" {
    needs python3 -c "import numpy"
    mkdir in
    cp "$data/three.mtx" in
    echo '0 1' >in/edges.el
    printf '%s\n' ';;; Settings 1 2' '(setq width 80 height 24)' >in/init.el
    printf '%s\n' '#!/usr/bin/env ruby' 'puts 1' >in/tool.rb
    python3 -c "import numpy; numpy.savez('in/weights.npz', layer=numpy.eye(2))"
    echo text >notes
    tar -czf in/notes.tar.gz notes
    run -0 sweep in
    for name in init.el tool.rb weights.npz notes.tar.gz; do
        [[ $output == *"in/$name: left out: it holds no matrix"* ]]
    done
    [[ $(fields matrix <out) == "in/edges.el in/three.mtx" ]]
    head -c 200 "$data/formats/four.npz" >in/cut.npz
    head -c -20 "$data/formats/four.rua" >in/cut.rb
    echo '<html>' >in/page.rb
    run -2 sweep in
    [[ $(grep -c '"status":"failed"' out) == 3 ]]
}

@test "a subfolder that cannot be read is named, and the sweep goes on" {
    mkdir -p in/closed
    cp "$data/three.mtx" in
    chmod 0 in/closed
    user=()
    ((EUID != 0)) || user=(setpriv "--bounding-set=-dac_override,-dac_read_search")
    needs "${user[@]}" test ! -r in/closed
    run -0 "${user[@]}" "$SPBENCH" sweep --results=out in -- "${quick[@]}"
    [[ $output == *"in/closed: left out: Permission denied"* && $(fields status <out) == ok ]]
    run -2 "${user[@]}" "$SPBENCH" sweep --results=out in/closed
    chmod u+rwx in/closed
}

@test "--save-y cannot replace the results or the set" {
    run -2 "$SPBENCH" sweep --results=out gen:dense,n=2 -- --save-y=./out
    [[ $output == *"would replace the results" && ! -e out ]]
    sweep gen:dense,n=2
    cp out before
    ln -s out link
    for path in link a.set; do
        echo "gen:dense,n=3 --save-y=$path" >a.set
        run -2 sweep a.set
        [[ $output == *"a.set:1: $path: --save-y would replace the "* ]]
    done
    cmp out before
}

@test "a sweep says when it resumes the records of another version or CPU" {
    sweep gen:dense,n=2
    run -0 sweep gen:dense,n=2
    [[ $output != *another* ]]
    sed -i 's/"version":"[^"]*"/"version":"0.0.9"/; s/"cpu":"[^"]*"/"cpu":"Abacus"/' out
    run -0 sweep gen:dense,n=2 gen:dense,n=3
    [[ $output == *"another version of spbench (0.0.9, not"*"another CPU (Abacus, not"*"1 were skipped"* ]]
}

@test "the Slurm script keeps its log when it is requeued" {
    sed '/^[^#]/q' "$BATS_TEST_DIRNAME/../../scripts/sweep.slurm" | grep -qx '#SBATCH --open-mode=append'
}

@test "shards share out the matrices, and merge by concatenation" {
    dense_set 7
    for i in 1 2 3; do "$SPBENCH" sweep --results=part$i --shard=$i/3 dense.set -- "${quick[@]}"; done
    cat part? >out
    run -0 sweep dense.set
    [[ $output == *"7 were skipped"* && $(fields rows <out) == "1 4 7 2 5 3 6" ]]
}

@test "bad usage is refused before anything runs" {
    printf 'gen:dense,n=2\ngen:dense,n=3 --blok=2\n' >typo.set
    echo '"open' >quote.set
    mkdir empty
    refused() {
        run -2 "$SPBENCH" sweep "${@:2}"
        [[ $output == *"$1"* && ! -e out ]]
    }
    refused "--results=FILE" gen:dense,n=2
    refused "no matrix given" --results=out
    refused "typo.set:2: unknown option '--blok'" --results=out typo.set
    refused "quote.set:1: a quote" --results=out quote.set
    refused "absent.set: cannot open: No such file" --results=out absent.set
    refused "empty: it holds no" --results=out empty
    refused "from 1 to N" --results=out --shard=0/2 gen:dense,n=2
    refused "options follow --" --results=out --loops=2 gen:dense,n=2
    refused "only options" --results=out -- gen:dense,n=2
}

@test "a file that holds something else is left alone" {
    for content in $'precious\n' precious '{"other":1}' $'{"schema":1,"cut\n{}\n'; do
        printf %s "$content" | tee out >copy
        run -2 sweep gen:dense,n=2
        [[ $output == "spbench: out:1: "* ]]
        cmp out copy
    done
}

@test "a full disk stops the sweep and leaves whole lines" {
    dense_set 5
    limited() { (ulimit -f 3 && sweep dense.set 2>&1) | cat; }
    run limited
    [[ $output == *"out: cannot write"* && $(tail -c 2 out) == "}" ]]
    sweep dense.set
    [[ $(fields rows <out) == "1 2 3 4 5" && $(wc -l <out) == 5 ]]
}

@test "sweep.sh passes everything on, and chooses one GPU without parallel" {
    printf '#!/bin/sh\n[ "$1" = list ] || echo "$CUDA_VISIBLE_DEVICES $*"\n' >fake
    chmod +x fake
    SPBENCH=./fake CUDA_VISIBLE_DEVICES=4,6 run -0 script sweep.sh --results=r --gpus 1 a -- --gpus=x
    [[ $output == "6 sweep --results=r a -- --gpus=x" ]]
    run -2 script sweep.sh --gpus=0,x
    run -0 script sweep.sh --results=out gen:dense,n=2 -- "${quick[@]}"
    [[ $(fields status <out) == ok ]]
}

@test "sweep.sh starts a sweep on each GPU, and between them they run every case once" {
    needs parallel --version
    dense_set 12
    name='{} {= 1 =} $x;.mtx'
    echo nonsense >"$name"
    printf '#!/bin/sh\necho "$1 $CUDA_VISIBLE_DEVICES" >>calls\nexec "%s" "$@"\n' "$SPBENCH" >logged
    chmod +x logged
    SPBENCH=./logged HOME=$PWD CUDA_VISIBLE_DEVICES=97,98,99 run -2 \
        script sweep.sh --gpus=0,2 --results=out dense.set "$name" -- "${quick[@]}"
    [[ $(grep sweep calls | sort | xargs) == "sweep 97 sweep 99" ]]
    [[ $(wc -l <out) == 13 && $(cases out | uniq | grep -c '"ok"') == 12 ]]
    grep -qF "\"reason\":\"$name:1: " out
}

@test "no sweep outlives a killed sweep.sh, even where setpriv is too old to see to that" {
    needs parallel --version
    mkdir bin
    ln -s /bin/false bin/setpriv
    PATH=$PWD/bin:$PATH
    mkfifo a.mtx b.mtx
    HOME=$PWD CUDA_VISIBLE_DEVICES=98,99 "$BATS_TEST_DIRNAME/../../scripts/sweep.sh" --gpus=0,1 \
        --results=out a.mtx b.mtx 3>&- &
    eventually count_is a.mtx 4
    kill -9 $!
    eventually count_is a.mtx 0
}

# array_task ID MIN MAX [COUNT]
array_task() {
    SLURM_ARRAY_TASK_ID=$1 SLURM_ARRAY_TASK_MIN=$2 SLURM_ARRAY_TASK_MAX=$3 \
        SLURM_ARRAY_TASK_COUNT=${4:-$(($3 - $2 + 1))} script sweep.slurm shards dense.set -- "${quick[@]}"
}

@test "the Slurm script gives each task a shard, which it keeps when it is submitted alone" {
    dense_set 5
    run -2 array_task 3 3 3
    run -2 array_task 1 1 5 3
    array_task 0 0 2
    array_task 2 2 2
    array_task 1 1 2
    [[ $(cat shards/shard-{1,2,3}-of-3.jsonl | fields rows) == "1 4 2 5 3" ]]
    run -2 array_task 1 1 3
    [[ $output == *"begun with --array=0-2"* && $(cat shards/* | wc -l) == 5 ]]
}

@test "the Slurm script resumes a folder that has lost its link only with the whole array" {
    dense_set 5
    array_task 3 1 4
    rm shards/.array
    run -2 array_task 3 3 3
    run -0 array_task 3 1 4
    [[ $output == *"1 were skipped"* && $(cat shards/* | fields rows) == 3 ]]
}

@test "list prints the matrices that sets name, and refuses other files" {
    printf '%s\n' '# none' '"a b.mtx" --op=spgemm --b ss:G/b # c' '' 'c\ d --b=e' >a.set
    [[ $("$SPBENCH" list a.set | paste -sd ,) == "a b.mtx,ss:G/b,c d,e" ]]
    echo "'open" >>a.set
    run -2 "$SPBENCH" list a.set
    [[ $output == *"a.set:5: a quote is not closed" ]]
    run -2 "$SPBENCH" list "$data/three.mtx"
}

@test "a file that changes but keeps its size and date runs again; one that is only touched does not" {
    printf '%s\n' '%%MatrixMarket matrix coordinate real general' '2 2 1' '1 1 1' >a.mtx
    sweep a.mtx
    cp a.mtx copy && mv copy a.mtx
    run -0 sweep a.mtx
    [[ $output == *"1 were skipped"* ]]
    sed 's/^1 1 1/2 2 1/' a.mtx >copy && touch -r a.mtx copy && mv copy a.mtx
    run -0 sweep a.mtx
    [[ $output == *"a.mtx: a file has changed, so it runs again"* ]]
    sweep a.mtx
    [[ $(fields job_revision <out) == "null 1" && $(wc -l <out) == 2 ]]
    [[ $("$SPBENCH" compare out out) == *" 1 same, 0 new" ]]
}

@test "a rebuilt plug-in runs again, also halfway through a job, and its old verdicts are gone" {
    cp "$SPBENCH_TESTS/plugin_sample.so" kernel.so
    quick=(--plugin=kernel.so "--backend=ref,sample" --format=csr --loops=1)
    PLUGIN_FAULT=skips-a-row run -1 sweep gen:dense,n=4
    touch kernel.so
    run -1 sweep gen:dense,n=4
    echo >>kernel.so
    run -0 sweep gen:dense,n=4
    [[ $output == *"a plug-in has changed"* ]]
    sed -i '$d' out
    echo >>kernel.so
    sweep gen:dense,n=4
    sweep gen:dense,n=4
    [[ $(fields backend job_revision <out) == "ref/null sample/null ref/1 ref/2 sample/2" ]]
    run -0 "$SPBENCH" compare out out
    needs python3 -c "import matplotlib"
    script report.py out --out=report.html
    grep -q "Records: 2 ok\." report.html
}

@test "another cuSPARSE runs again; none at all does not" {
    [[ -e $SPBENCH_TESTS/libcusparse_fake.so ]] || skip "built without CUDA"
    export FAKE_CUSPARSE_MAJOR=12
    quick+=(--cusparse="$SPBENCH_TESTS/libcusparse_fake.so")
    sweep gen:dense,n=2
    sweep gen:dense,n=2
    sed -i 's/"cusparse":"[^"]*"/"cusparse":"12.0.1"/' out
    FAKE_CUSPARSE_MAJOR=11 sweep gen:dense,n=2
    [[ $(wc -l <out) == 1 ]]
    run -0 sweep gen:dense,n=2
    [[ $output == *"cuSPARSE has changed"* && $(fields job_revision <out) == "null 1" ]]
    tail -n 1 out >new
    run -0 "$SPBENCH" compare out new
    [[ $output != *Different* ]]
}

@test "records without a digest count as done while the size stays" {
    cp "$SPBENCH_TESTS/plugin_sample.so" kernel.so
    cp "$data/three.mtx" a.mtx
    quick+=(--plugin=kernel.so)
    sweep a.mtx
    sed -i 's/"job_stamp":.*"job_exit"/"job_exit"/' out
    echo >>kernel.so
    touch a.mtx
    run -0 sweep a.mtx
    [[ $output == *"1 were skipped"* ]]
    echo >>a.mtx
    run -0 sweep a.mtx
    [[ $output == *"a file has changed"* ]]
}

@test "a changed operand is not finished, and what it gave before no longer counts" {
    printf '%%%%MatrixMarket matrix array real general\n3 1\n1\n1\nnan\n' >x.mtx
    quick+=(--x=x.mtx)
    run -1 sweep "$data/three.mtx"
    sed -i s/nan/2/ x.mtx
    run -0 sweep "$data/three.mtx"
    [[ $(fields status <out) == "unverified ok" ]]
    run -0 "$SPBENCH" compare out out
    needs python3 -c "import matplotlib"
    script report.py out --out=report.html
    grep -q "Records: 1 ok\." report.html
}

@test "a retry that succeeds is recorded, with or without new cases" {
    quick+=(--save-y=folder/y.mtx)
    run -4 sweep gen:dense,n=2
    [[ $output != *--retry* && $(fields backend <out) == null ]]
    mkdir folder
    run -4 sweep gen:dense,n=2
    [[ $output == *"1 of those skipped"*"--retry tries them again"* ]]
    ln -s /dev/full folder/y.mtx
    run -4 sweep --retry gen:dense,n=2
    rm folder/y.mtx
    run -0 sweep --retry gen:dense,n=2
    run -0 sweep gen:dense,n=2
    run -0 "$SPBENCH" compare out out

    SPBENCH=$SPBENCH_TESTS/faulty quick=(--backend=faulty --alg=lacks-memory --loops=1)
    rm out
    run -4 sweep gen:dense,n=2
    MEMORY_FREED=1 run -0 sweep --retry gen:dense,n=2
    [[ $(fields backend status <out) == "faulty/no_memory null/no_memory faulty/ok" ]]
}

@test "a matrix's failure names its operation" {
    quick+=(--op=spgemm --trans=t --b=absent.mtx)
    run -2 sweep gen:dense,n=2
    [[ $(fields op trans b status <out) == spgemm/t/absent.mtx/failed ]]
}

@test "a sweep that grows runs only the new cases, and the report joins the two runs" {
    cp "$data/four.mtx" a.mtx
    quick=(--format=bsr --loops=1 --threads=1)
    sweep a.mtx
    quick+=("--block=5,6")
    sweep a.mtx
    quick+=("--block=5,6,7")
    run -0 sweep "$PWD/a.mtx"
    [[ $output == *"1 verified, 3 done before"* ]]
    [[ $(tail -n 3 out | fields block) == "5 6 7" && $(wc -l <out) == 5 ]]
    cp out before
    run -0 sweep a.mtx
    [[ $output == *"1 were skipped"* ]]
    quick+=(--block=6)
    run -0 sweep a.mtx
    cmp out before
    needs python3 -c "import matplotlib"
    script report.py out --split=block --tables=tables
    python3 - <<'END'
import csv, json
times = {r["block"]: r["time_us"] for r in map(json.loads, open("out"))}
rows = {r["case"]: r for r in csv.DictReader(open("tables/1-matrices.csv")) if r["case"]}
assert abs(float(rows["cpu bsr 7"]["speedup"]) * times[7] / times[None] - 1) < 1e-5
END
}

@test "another plug-in adds only its cases, and the first stays one build" {
    cp "$SPBENCH_TESTS/plugin_sample.so" kernel.so
    quick=(--plugin=kernel.so "--backend=ref,sample" --format=csr --loops=1)
    sweep gen:dense,n=4
    quick+=(--plugin="$SPBENCH_TESTS/plugin_declining.so" "--backend=ref,sample,declining")
    sweep gen:dense,n=4 gen:dense,n=5
    [[ $(fields rows backend <out) == "4/ref 4/sample 4/declining 5/ref 5/sample 5/declining" ]]
    [[ $(grep '"backend":"sample"' out | fields job_plugins | wc -w) == 1 ]]
    quick+=("--index=32,64")
    sweep gen:dense,n=4
    [[ $(tail -n +7 out | fields index) == 64 ]]
    echo >>kernel.so
    quick+=("--index=32")
    sweep gen:dense,n=4
    [[ $(tail -n +10 out | fields backend) == sample ]]
}

@test "a case is not reused after a change of file, option or machine, nor if it was wrong" {
    cp "$data/three.mtx" a.mtx
    quick+=(--type=f64)
    sweep a.mtx
    mv out first
    grown_types() {
        "$SPBENCH" sweep --results=out a.mtx -- "${quick[@]}" --type=f64,f32 "$@" >/dev/null
        tail -n +2 out | fields type
    }
    cp first out
    [[ $(grown_types) == f32 ]]
    grown_types --type=f64 --storage=f64,f32
    [[ $(tail -n +3 out | fields storage) == f32 ]]
    for option in --seed=2 --save-y=y.mtx --threads=1; do
        cp first out
        [[ $(grown_types $option) == "f64 f32" ]]
    done
    for change in 's/"cpu":"/&other /' 's/"version":"/&0/' 's/"status":"ok"/"status":"wrong"/'; do
        sed "$change" first >out
        [[ $(grown_types) == "f64 f32" ]]
    done
    cp first out
    echo >>a.mtx
    [[ $(grown_types) == "f64 f32" ]]
}

@test "a job whose cases another job has still replaces its own outdated records" {
    cp "$data/three.mtx" a.mtx
    sweep a.mtx
    cp "$data/four.mtx" a.mtx
    "$SPBENCH" sweep --results=out a.mtx -- "${quick[@]}" --type=f64,f32
    sweep a.mtx
    [[ $("$SPBENCH" list --fields=rows out | sort -u) == 4 ]]
}

@test "a grown sweep replaces an earlier command's cases of a changed matrix or plug-in" {
    cp "$data/three.mtx" a.mtx
    cp "$SPBENCH_TESTS/plugin_sample.so" kernel.so
    quick=(--plugin=kernel.so "--backend=ref,sample" --format=csr --loops=1)
    sweep_indices() {
        "$SPBENCH" sweep --results=out a.mtx -- "${quick[@]}" --index="$1" >&2
        "$SPBENCH" list --fields=rows,backend,index out | tr '\t' / | sort | xargs
    }
    [[ $(sweep_indices 32) == "3/ref/32 3/sample/32" ]]
    echo >>kernel.so
    [[ $(sweep_indices 32,64) == "3/ref/32 3/ref/64 3/sample/32 3/sample/64" ]]
    cp "$data/four.mtx" a.mtx
    [[ $(sweep_indices 64) == "4/ref/64 4/sample/64" ]]
    # The earlier command runs again once its files are back, although it had finished with them.
    cp "$data/three.mtx" a.mtx
    cp "$SPBENCH_TESTS/plugin_sample.so" kernel.so
    [[ $(sweep_indices 32) == "3/ref/32 3/ref/64 3/sample/32" ]]
    cp out before
    sweep_indices 32
    cmp out before
}

@test "the CSV of a results file has one row for each case" {
    needs python3 -c "import matplotlib"
    cp "$data/three.mtx" 'a,"b|.mtx'
    quick+=("--type=f64,f32")
    run -2 sweep 'a,"b|.mtx' absent.mtx
    for time in 3 1 2; do
        sed "s/\"time_us\":[0-9][^,]*/\"time_us\":$time/" out >"run$time"
    done
    sed -i '2s/"status":"ok"/"status":"wrong"/' run1
    script report.py run? --out=cases.csv
    python3 - <<'END'
import csv
rows = [(r["matrix"], r["status"], r["time_us"], r["runs"]) for r in csv.DictReader(open("cases.csv"))]
name = 'a,"b|.mtx'
assert rows == [(name, "ok", "2", "3"), (name, "wrong", "1", "3"), ("absent.mtx", "failed", "", "3")], rows
END
    run -2 script report.py out --out=cases.csv --methods="ref csr"
}

@test "the report blames an added plug-in for a crash in the first new case" {
    needs python3 -c "import matplotlib"
    ulimit -c 0
    sweep gen:dense,n=4
    quick+=(--plugin="$SPBENCH_TESTS/plugin_mistakes.so" "--backend=ref,mistakes" --alg=crashes)
    run -1 sweep gen:dense,n=4
    [[ $(fields backend status <out) == "ref/ok null/failed" ]]
    script report.py out --tables=tables
    grep -q 'mistakes csr.*,failed,' tables/1-matrices.csv
}
