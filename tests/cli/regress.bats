#!/usr/bin/env bats

load common

# [1 2; 0 3] times (1, 2) is (5, 6), and the weights (1, 2) make that 17.
regress() {
    export SPBENCH_MATRICES=$PWD SPBENCH_COLLECTION_URL=file://$PWD/nowhere
    mkdir -p Own "a \"folder"
    printf '%s\n' '%%MatrixMarket matrix coordinate real general' '2 2 3' '1 1 1' '1 2 2' '2 2 3' >Own/a.mtx
    echo "$1" >own.set
    TMPDIR="$PWD/a \"folder" script regress.sh --offline --set=own.set "${@:2}" -- --loops=1 "${options[@]}"
}

@test "a matrix must match its size and its sum" {
    run -0 regress "ss:Own/a # 2 2 3 17 0 17"
    [[ $output == *"ref: 1 cases verified"*"1 of 1 matrices match"* ]]
    for figures in "2 2 3 17.0000001 0 17" "2 2 3 17 1 17" "2 2 4 17 0 17" "3 2 3 17 0 17"; do
        run -1 regress "ss:Own/a # $figures"
        [[ $output == *"FAIL ss:Own/a: "* ]]
    done
    run -2 regress $'ss:Own/a # 2 2 3 17 0 17\nss:Own/a'
    run -2 regress "ss:Own/a # 2 2 3 17 0"
    options=(--trans=t)
    run -2 regress "ss:Own/a # 2 2 3 17 0 17"
}

@test "offline, an absent matrix fails with the command that fetches it" {
    run -2 regress "ss:Own/absent # 2 2 3 17 0 17"
    [[ $output == *"scripts/fetch.sh ss:Own/absent"*"0 of 1 matrices match"* ]]
}

@test "a wrong kernel fails it" {
    SPBENCH=$SPBENCH_TESTS/faulty run -1 regress "ss:Own/a # 2 2 3 17 0 17"
    [[ $output == *"WRONG ss:Own/a faulty csr gives-nan: "* ]]
}

@test "a back end that was named, or that a plug-in brings, must verify something" {
    options=("--plugin=$SPBENCH_TESTS/plugin_declining.so")
    run -1 regress "ss:Own/a # 2 2 3 17 0 17"
    [[ $output == *"FAIL declining: this back end verified nothing"* ]]
    options+=(--backend "declining,ref")
    run -1 regress "ss:Own/a # 2 2 3 17 0 17"
    [[ $output == *"FAIL declining: "*"1 of 1 matrices match"* ]]
}

@test "--method chooses the cases, and each of its back ends must verify something" {
    options=("--plugin=$SPBENCH_TESTS/plugin_declining.so" --method "cpu bsr 2, cpu csr")
    run -0 regress "ss:Own/a # 2 2 3 17 0 17"
    [[ $output == *"cpu: 2 cases verified"* && $output != *"ref: "* ]]
    options+=("--method=cpu csr,declining csr")
    run -1 regress "ss:Own/a # 2 2 3 17 0 17"
    [[ $output == *"FAIL declining: "*"1 of 1 matrices match"* ]]
}

@test "a matrix that every kernel declines is skipped, and a wrong case counts once" {
    mkdir Own
    printf '%s\n' '%%MatrixMarket matrix coordinate complex general' '1 1 1' '1 1 1 2' >Own/z.mtx
    options=("--plugin=$SPBENCH_TESTS/plugin_sample.so" --backend=sample)
    run -0 regress $'ss:Own/a # 2 2 3 17 0 17\nss:Own/z # 1 1 1 1 2 3' --results=out
    [[ $output == *"SKIP ss:Own/z: "*"1 of 1 matrices match"* && $output != *y2.mtx* ]]
    run -0 "$SPBENCH" compare out out
    options=(--backend=faulty --alg=gives-nan)
    SPBENCH=$SPBENCH_TESTS/faulty run -1 regress "ss:Own/a # 2 2 3 17 0 17" --results=out
    [[ $output != *y1.mtx* ]]
    run -1 "$SPBENCH" compare out out
    [[ ${lines[-1]} == "1 wrong, "* ]]
}

# Has each sweep give all of its cases the next of these times, on an idle machine.
fake_times() {
    printf '%s\n' "$@" >queue
    cat >timed <<'END'
#!/usr/bin/env bash
[[ $1 == sweep ]] || exec "$REAL" "$@"
"$REAL" "$@" || exit
read -r time <queue && sed -i 1d queue
sed -Ei "s/(\"time(_min)?_us\":)[^,]*/\1$time/g; s/(\"cpu_wait\":)[^,]*/\10/; s/(\"calibration_us\":)[^,]*/\14/" "${2#*=}"
END
    chmod +x timed
    export REAL=${REAL:-$SPBENCH} SPBENCH=$PWD/timed
}

@test "a baseline adds the speed, and is never overwritten" {
    known="ss:Own/a # 2 2 3 17 0 17"
    fake_times 100 150 155 150 50
    regress "$known" --results=first
    run -3 regress "$known" --baseline=first
    run -0 regress "$known" --baseline=first --threshold=5
    [[ ! -s queue ]]
    run -2 regress "$known" --baseline=first --results=./first
}

@test "a process that is slow by chance does not count, and compare's options are passed on" {
    known="ss:Own/a # 2 2 3 17 0 17"
    fake_times 100 900 900 105 125 125 125 125
    regress "$known" --results=first
    run -0 regress "$known" --baseline=first
    [[ $output == *"repeat 2 of"* && ${lines[-1]} == *" 0 slower"* ]]
    run -4 regress "$known" --baseline=first
    [[ $output == *"no conclusion"* ]]
    run -3 regress "$known" --baseline=first --strict
    fake_times 105 200 200 200
    run -3 regress "$known" --baseline=first --mean=3
    [[ $output != *repeat* ]]
    run -4 regress "$known" --baseline=first --cpu-drift=150
}

@test "--output leaves only the summary on standard output, and it fails if the run did" {
    known="ss:Own/a # 2 2 3 17 0 17"
    regress "$known" --results=first
    run -0 --separate-stderr regress "$known" --baseline=first --metric=bytes --output=markdown
    [[ $output =~ ^"### Passed: "[0-9]+" same"$ ]]
    run -1 --separate-stderr regress "${known/17/18}" --baseline=first --metric=bytes --output=markdown
    [[ $output == "### Failed: "*"the run itself failed"* ]]
    sed -Ei 's/"bytes":[0-9]+/"bytes":1/' first
    run -3 --separate-stderr regress "$known" --baseline=first --metric=bytes --drift=1 --output=json
    [[ ${#lines[@]} == 1 && $output == *'"exit_code":3'* ]]
    for mistake in --output=csv --metric=colour --drift=x; do
        run -2 regress "$known" --baseline=first $mistake
        [[ ${#lines[@]} == 1 ]]
    done
    run -2 regress "$known" --output=markdown
}

@test "a plain list is a sweep's set, and is checked against the reference alone" {
    mkdir lists
    "$SPBENCH" convert gen:dense,n=3 "lists/a b.mtx"
    printf '%s\n' '"a b.mtx" --trans=t' 'gen:dense,n=2 # this comment has just six words' >lists/own.set
    run -0 script regress.sh --set=lists/own.set --results=out -- --loops=1 --backend=ref --alpha=2
    [[ $output == *"2 matrices were checked against spbench's reference alone"* ]]
    [[ $(fields trans <out) == "t n" ]]
    cp lists/own.set own.txt
    run -2 script regress.sh --offline --set=own.txt
    [[ $output == *"must end in .set" ]]
    run -2 regress $'ss:Own/a\nabsent.mtx'
    run -2 regress "# nothing"
    run -2 regress $'ss:Own/a\nss:Own/a --backend=cuda'
    [[ $output == *"give --backend after --"* ]]
    SPBENCH=$SPBENCH_TESTS/faulty run -1 regress "ss:Own/a"
    [[ $output == *"WRONG ss:Own/a faulty csr gives-nan: "* ]]
    options=("--plugin=$SPBENCH_TESTS/plugin_declining.so" --backend=declining)
    run -1 regress "ss:Own/a"
}

@test "a plain list that seems slower is repeated" {
    fake_times 100 900 100 900 900 900
    regress '"Own/a.mtx" --trans=t' --results=first
    run -0 regress '"Own/a.mtx" --trans=t' --baseline=first
    run -3 regress '"Own/a.mtx" --trans=t' --baseline=first
    [[ ! -s queue ]]
}
