#!/usr/bin/env bats
# shellcheck disable=SC2016 # An odd name must stay text.

load common

# build FILE FLAG...
build() {
    needs cc --version
    cc -shared -fPIC -I"$BATS_TEST_DIRNAME/../../src" "$BATS_TEST_DIRNAME/../plugins/build.c" -o "$@"
}

# against OLD NEW OPTION...: the threshold leaves no verdict to the times.
against() {
    printf '%s\n' gen:dense,n={3,4} >own.set
    script regress.sh --set=own.set --results=out --threshold=1000000 --against="$1" "${@:3}" \
        -- --plugin "$2" --loops=15
}

# pairs RATIO...: made-up records of a run for each word, with a ratio for each matrix between commas.
pairs() {
    local run=0 ratios ratio matrix
    for ratios; do
        run=$((run + 1)) matrix=0
        for ratio in ${ratios//,/ }; do
            matrix=$((matrix + 1))
            printf '{"schema":1,"matrix":"m%d","status":"ok","format":"csr","backend":"%s","time_us":%s,"time_min_us":%s,"calibration_us":4,"pair_id":"%s","pair_ratio":%s,"pair_error":%s}\n' \
                $matrix a 1 1 $run 1 0 $matrix b "$ratio" "${minimum:-$ratio}" $run "$ratio" "${error:-0.005}"
        done
    done >out
    "$SPBENCH" compare out --old=a --new=b
}

@test "NAME=FILE names a back end, and a path with = in it stays a path" {
    mkdir a=b
    cp "$SPBENCH_TESTS/plugin_build.so" x=y.so
    cp x=y.so a=b/z.so
    backends() { records gen:dense,n=3 --format=csr "$@" | fields backend | sed 's/ref cpu //'; }
    [[ $(backends --plugin=x=y.so) == mine && $(backends --plugin=a=b/z.so) == mine ]]
    [[ $(backends --plugin=one=x=y.so --plugin=two=a=b/z.so --plugin=one=x=y.so) == "one two" ]]
    for word in cpu=x=y.so 'a|b=x=y.so' =x=y.so one= one=absent.so; do
        run -2 records gen:dense,n=3 "--plugin=$word"
    done
    run -2 records gen:dense,n=3 --plugin=one=x=y.so --plugin=one=a=b/z.so
    PLUGIN_FAULT=builtin run -2 records gen:dense,n=3 "--plugin=one=$SPBENCH_TESTS/plugin_sample.so"
    [[ $output == *"cannot share a name" ]]
}

@test "named builds take turns on the same arrays, and each runs its own code" {
    build old.so -DTAG='"old"'
    build new.so -DTAG='"new"'
    PLUGIN_LOG=log records gen:dense,n=3 --plugin=a=old.so --plugin=b=new.so --backend=a,b --loops=15 >out
    [[ $(fields backend status loops <out) == "a/ok/15 b/ok/15" && $(fields pair_id <out) =~ ^[0-9-]+$ ]]
    (($(cut -d ' ' -f 1 log | uniq | wc -l) >= 30))
    [[ $(cut -d ' ' -f 2- log | sort -u | wc -l) == 1 ]]
    # This plug-in fails if its one global variable counts two plans.
    [[ $(records gen:dense,n=3 --plugin={a,b,c}=old.so --backend=a,b,c --timing=warm,stream --beta=2 |
        fields status pair_id) =~ ^ok/[0-9-]+$ ]]
    [[ $(records gen:dense,n=3 --plugin=a=old.so --plugin=new.so --backend=a,mine | fields pair_id) == null ]]
}

@test "in every operation, kernels get the verdicts in turns that they get alone" {
    for words in long_rows:spm{v,m} long_rows:spgemm solves:spsv; do
        set -- gen:arrow,n=300,width=1 --type=f32 --alg=all --format=csr --backend=a "--op=${words#*:}"
        plugin=$SPBENCH_TESTS/plugin_${words%:*}.so
        [[ $words != *spsv ]] || set -- "$@" --diagonal=dominant
        [[ $words != *spgemm ]] || set -- "$@" --b=gen:uniform,rows=300,cols=1,degree=1
        records "$@" "--plugin=a=$plugin" >alone || true
        records "$@" --plugin={a,b}="$plugin" --backend=a,b >paired || true
        grep -q '"status":"ok".*"pair_id":"' paired
        [[ $(fields alg status <paired) == "$(fields alg status <alone)" ]]
    done
}

@test "two builds do not share a static variable of C++, nor a library of one name" {
    needs c++ --version
    for tag in old new; do
        mkdir $tag
        echo "extern \"C\" inline const char **tag() { static const char *text = \"$tag\"; return &text; }
              auto address = tag;" | c++ -x c++ -c -fPIC - -o $tag/tag.o
        echo 'const char **tag(void);' >tag.h
        build $tag/unique.so $tag/tag.o -include tag.h -DTAG='*tag()'
        cc -shared $tag/tag.o -o $tag/libtag.so
        build $tag/linked.so -include tag.h -DTAG='*tag()' -L$tag -ltag -Wl,-rpath='$ORIGIN'
    done
    PLUGIN_LOG=log records gen:dense,n=3 --plugin={a=old,b=new}/unique.so --backend=a,b
    [[ $(cut -d ' ' -f 1 log | sort -u | xargs) == "new old" ]]
    run -2 against old/linked.so new/linked.so
    [[ $output == *"would run "*"old/libtag.so in place of its own "*"new/libtag.so"* ]]
    run -0 against old/linked.so old/linked.so
}

@test "--against fails a new build for its own faults, and lets it mend the old one's" {
    sound=$SPBENCH_TESTS/plugin_build.so
    for fault in WRONG SPOILS_A DECLINES CRASHES; do build $fault -DFAULT=$fault; done
    run -0 --separate-stderr against "$sound" "$sound" --output=markdown --metric=time,bytes
    [[ $output == "### Passed: 4 same"* ]]
    for fault in WRONG SPOILS_A DECLINES; do
        run -1 --separate-stderr against "$sound" $fault --output=markdown
        [[ $output =~ ^"### Failed: 1 "(wrong|missing)", 1 same" ]]
        [[ $(grep '"old","format":"csr"' out | fields status) == ok ]]
        run -0 --separate-stderr against $fault "$sound" --output=markdown
        [[ $output == "### Passed: 1 same, 1 new"*'| new | `gen:dense,n=3` '* ]]
    done
    run -1 against "$sound" CRASHES
    [[ $output == *"in the kernel new csr rows"*"1 wrong, 0 missing, 0 slower, 0 faster, 1 same"* ]]
    grep '"backend":null' out >crash
    run -1 "$SPBENCH" compare crash --old=old --new=new
    [[ $output != *Different* ]]
    run -1 against "$sound" "$SPBENCH_TESTS/plugin_declining.so"
    run -4 against "$SPBENCH_TESTS/plugin_declining.so" "$sound"
}

@test "--against refuses what it cannot do before anything runs" {
    sound=$SPBENCH_TESTS/plugin_build.so
    run -2 against absent.so "$sound"
    run -2 against "$sound" "$sound" --baseline=own.set
    for options in "" "--plugin=$sound --plugin=$sound" "--plugin=$sound --backend=cpu"; do
        # shellcheck disable=SC2086 # They are several words.
        run -2 script regress.sh --set=own.set --against="$sound" -- $options
        [[ ${#lines[@]} == 1 ]]
    done
}

# Has each sweep give the new build the next of these ratios.
fake_ratios() {
    printf '%s\n' "$@" >queue
    cat >slowed <<'END'
#!/usr/bin/env bash
[[ $1 == sweep ]] || exec "$REAL" "$@"
grep -o 'plugin=[a-z]*' <<<"$*" >>order
"$REAL" "$@" || exit
read -r ratio <queue && sed -i 1d queue
sed -Ei 's/("(pair_ratio|time_min_us)":)[^,]*/\11/g; s/("pair_error":)[^,]*/\10/
    /"backend":"new"/s/("(pair_ratio|time_min_us)":)1/\1'"$ratio/g" "${2#*=}"
END
    chmod +x slowed
    export REAL=$SPBENCH SPBENCH=$PWD/slowed
}

@test "a build that seems slower runs again, loaded first, and both runs make one verdict" {
    fake_ratios 1.5 1.5 1.5 1 1 1.1 1.1 1.1
    set -- "$SPBENCH_TESTS"/plugin_build.so{,} --threshold=3
    run -3 against "$@"
    [[ $output == *" 2 slower, "* && $(cut -d = -f 2 order | xargs) == "old new new old" ]]
    run -4 against "$@"
    run -3 against "$@"
    [[ ! -s queue ]]
}

@test "samples that alternated show a change that two runs could not" {
    run -3 pairs 1.05,1.05,1.05,1.05,1
    [[ $output == *"+5.0% within pairs of samples, with 3.5% allowed"*" 4 slower, 0 faster, 1 same, 0 new" ]]
    sed -i '/"a"/s/"pair_id":"1"/"pair_id":"2"/' out
    run -0 "$SPBENCH" compare out --old=a --new=b
    run -0 pairs 0.95,0.95,0.95,0.95,1.03
    [[ $output == *" 4 faster, 1 same, 0 new" ]]
    run -0 pairs 1.04,1.04,1.04,1.04 0.96,0.96,0.96,0.96
    error=0.2 run -4 pairs 1.1,1.1,1.1,1.1
    error=null run -4 pairs 2
    [[ $output == *"the samples are too few"* ]]
}

@test "one case counts if its change is large, or steady in three runs, and its minima agree" {
    run -0 pairs 1.1,1,1
    [[ $output == *"1 inconclusive"* ]]
    run -3 pairs 1.1,1,1 1.1,1,1 1.1,1,1
    run -3 pairs 1.3,1,1
    minimum=1 run -0 pairs 1.3,1,1
}

@test "compare needs both names, and both back ends in one file" {
    pairs 1
    run -0 "$SPBENCH" compare /dev/stdin --old=b --new=a <out
    for words in --old=a "--old=a --new=a" "--old=a --new=c" "--old=c --new=b" "out --old=a --new=b"; do
        # shellcheck disable=SC2086 # They are several words.
        run -2 "$SPBENCH" compare out $words
    done
}

@test "odd names stay text in a comparison's Markdown, and in CSV and the report" {
    odd='a"b|c`<i>.mtx'
    "$SPBENCH" convert gen:dense,n=3 "$odd"
    build wrong.so -DFAULT=WRONG
    set -- "$odd" "--plugin=a=$SPBENCH_TESTS/plugin_build.so" --plugin=b=wrong.so "--label=k=$odd"
    records "$@" >out || true
    run -1 "$SPBENCH" compare out --old=a --new=b --output=markdown
    [[ $output == *'| wrong | `` a"b\|c`<i>.mtx `` | '* ]]
    needs python3 -c "import matplotlib"
    records "$@" --output=csv >out.csv || true
    python3 -c 'import csv, json, sys
rows = list(csv.DictReader(open("out.csv")))
assert {row["matrix"] for row in rows} == {json.loads(row["labels"])["k"] for row in rows} == {sys.argv[1]}' "$odd"
    script report.py out --out=page.html
    grep -qF 'a&quot;b|c`&lt;i&gt;' page.html
    run -1 grep -F '`<i>' page.html
}

@test "a sweep shares a process until a case fails or the options change" {
    build crashes.so -DFAULT=CRASHES
    printf '%s\n' gen:dense,n={4,5,3,6,7} 'gen:dense,n=8 --alpha=2' >own.set
    run -1 "$SPBENCH" sweep --share-process --results=out own.set -- --loops=3 --backend=a,b \
        "--plugin=a=$SPBENCH_TESTS/plugin_build.so" --plugin=b=crashes.so
    [[ $(grep '"backend":"a"' out | fields pair_id | tr ' ' '\n' | cut -d - -f 1 | uniq -c |
        awk '{ print $1 }' | xargs) == "2 2 1" ]]
    [[ $(grep '"backend":null' out | fields status) == failed ]]
}
