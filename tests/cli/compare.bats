#!/usr/bin/env bats
# shellcheck disable=SC2030,SC2031,SC2154 # Tests are subshells, and bats sets $stderr.

load common

# record MATRIX TIME [FIELDS]: later fields replace the usual ones.
record() {
    printf '{"schema":1,"matrix":"%s","fingerprint":"f","backend":"cpu","format":"csr",' "$1"
    printf '"alpha":1.0,"status":"ok","noise":0.001,"time_us":%s%s}\n' "$2" "${3:+,$3}"
}

# judged CODE VERDICT OLD_TIME NEW_TIME [FIELDS [OPTION]]
judged() {
    record a "$3" "${5-}" >old
    record a "$4" "${5-}" >new
    run "-$1" "$SPBENCH" compare old new "${@:6}"
    [[ ${lines[0]} == "$2 "* && $output == *"1 $2"* ]]
}

@test "a matrix matches itself in another file format" {
    record a.mtx.gz 100 >old
    for name in a.npz b/a.mat a.rb.gz a.zip; do
        record $name 100 >new
        run -0 "$SPBENCH" compare old new
        [[ ${lines[-1]} == *"0 missing"*"1 same"* ]]
    done
}

@test "a change counts beyond the threshold and the noise" {
    judged 0 same 100 102.9
    judged 3 slower 100 103.1
    judged 0 faster 100 96
    judged 0 same 100 109 "" --threshold=10
    judged 3 slower 100 101 "" --threshold=0
    judged 0 same 100 107 '"noise":0.04'
    judged 4 inconclusive 100 115 '"noise":0.08'
    judged 3 slower 100 117 '"noise":0.08'
    judged 3 slower 100 110 '"noise":null'
}

# sampled CODE VERDICT OLD NEW [OPTION...], where each side is MEDIAN/MINIMUM/NOISE[/CPU_WAIT].
sampled() {
    local file median minimum noise wait side=3
    for file in old new; do
        IFS=/ read -r median minimum noise wait <<<"${!side}"
        record a "$median" "\"time_min_us\":$minimum,\"noise\":$noise,\"cpu_wait\":${wait:-null}" >$file
        side=4
    done
    run "-$1" --separate-stderr "$SPBENCH" compare old new "${@:5}"
    [[ ${lines[0]} == "$2 "* && $output == *"1 $2"* ]]
}

@test "under high noise the minima decide, and what they leave open is inconclusive" {
    sampled 3 slower 100/90/0.6 200/180/0.6
    sampled 0 faster 200/180/0.6 100/90/0.6
    sampled 0 same 100/90/0.6 102/91/0.6 --strict
    sampled 4 inconclusive 100/90/0.6 200/91/0.6
    sampled 4 inconclusive 100/50/0.6 100/95/0.6
    sampled 4 inconclusive 100/99/0.01 200/100/0.01
    [[ ${lines[1]} == *"; minima +1.0%" && ${lines[2]} == *"the minima do not bear it out" ]]
    sampled 3 inconclusive 100/90/0.6 200/91/0.6 --strict
}

@test "a busy CPU, or one that may drift, excuses only what it can explain" {
    sampled 4 inconclusive 100/99/0.01 300/290/0.01/0.5
    [[ $output == *"the CPU was busy"* && $stderr == *"no conclusion: every case is inconclusive" ]]
    sampled 3 slower 100/99/0.01 4000/3900/0.01/0.5
    sampled 4 inconclusive 200/199/0.01/0.5 100/99/0.01
    sampled 3 slower 100/99/0.01/0.5 200/199/0.01/0.05
    sampled 4 inconclusive 100/99/0.01 140/139/0.01 --cpu-drift=50
    sampled 3 slower 100/99/0.01 200/199/0.01 --cpu-drift=50
    judged 3 slower 100 140 '"device":0' --cpu-drift=50
}

# calibrated MATRIX TIME [CALIBRATION [THREADS [CPU_WAIT [FIELDS]]]]: a record as today's CPU cases have.
calibrated() {
    local figures="\"time_min_us\":$2,\"calibration_us\":${3:-4},\"threads_used\":${4:-1}"
    record "$1" "$2" "$figures,\"cpu_wait\":${5:-0}${6:+,$6}"
}

# against CODE VERDICT TIME...: one calibrated case, against one of 100 us.
against() {
    calibrated a 100 4 "${5-}" >old
    calibrated a "${@:3}" >new
    run "-$1" --separate-stderr "$SPBENCH" compare old new
    [[ $output == *"1 $2"* ]]
}

@test "a calibrated CPU case is judged by its fastest sample and by the core's speed" {
    against 0 same 108
    against 3 slower 150
    against 0 faster 60
    against 0 same 150 6
    against 3 slower 240 6
    against 4 inconclusive 100 2.5
    against 4 inconclusive 150 6 1 0 '"time_us":400'
    against 3 slower 150 6 1 0 '"cpu":"another"'
}

@test "waiting for a core cannot explain a short call on one thread, nor any change without limit" {
    against 3 slower 150 4 1 0.5
    against 4 inconclusive 150 4 2 0.5
    against 3 slower 900 4 2 0.5
    against 3 slower 4000 4 1 0.5
    against 4 inconclusive 8000 4 2 0.5
    run -4 "$SPBENCH" compare new new
    against 3 slower 400000 4 2 0.5
}

# sweep_of TIME...: a calibrated case for each time, each on a matrix of its own.
sweep_of() {
    local time number=0
    for time; do calibrated "m$((++number))" "$time" 4 "${THREADS-}" "${WAIT-}"; done
}

@test "a small change of a CPU case counts once most of the method's cases show it" {
    sweep_of 100 100 100 100 100 100 >old
    sweep_of 125 103 97 100 125 100 >new
    run -0 "$SPBENCH" compare old new
    [[ $output == *"2 inconclusive"*" 0 slower, 0 faster, 4 same"* ]]
    sweep_of 120 120 120 120 120 100 >new
    run -3 "$SPBENCH" compare old new
    [[ ${lines[-1]} == *" 5 slower, 0 faster, 1 same"* ]]
    sweep_of 100 101 102 103 104 105 >>new
    run -0 "$SPBENCH" compare old new
}

@test "a method that seems slower and cannot be judged does not pass on the others' verdicts" {
    { sweep_of 100 100 100 100 100 && record a 10 '"backend":"ref"'; } >old
    { THREADS=2 WAIT=0.5 sweep_of 100 8000 8000 8000 8000 && record a 10 '"backend":"ref"'; } >new
    run -4 "$SPBENCH" compare old new
    [[ $output == *"old time: 1.000 over 2 cases"*"no conclusion: most cases of a method"* ]]
}

@test "a CPU case is timed beside a calibration" {
    records gen:dense,n=4 --backend=ref >out
    [[ $(fields calibration_us <out) == [0-9]* ]]
}

@test "paths that differ within a file are different matrices, wherever their folder has moved" {
    for step in 1 2 3 4 5; do record /here/step$step/K.mtx 10; done >old
    for step in 5 4 3 2 1; do record there/step$step/K.mtx $((step == 2 ? 100 : 10)); done >new
    run -3 "$SPBENCH" compare old new
    [[ ${lines[0]} == "slower   there/step2/K.mtx cpu csr" && ${lines[-1]} == *"1 slower, 0 faster, 4 same, 0 new" ]]
    record step3/K.mtx 10 >new
    run -1 "$SPBENCH" compare old new
    [[ ${lines[-1]} == *"4 missing, 0 slower, 0 faster, 1 same, 0 new" ]]
    { record K.mtx 10 && record ./K.mtx 10 && record K.npz 10 && record a/K.mtx 10; } >new
    for folder in a b; do record K.mtx 10 "\"b\":\"$folder/B.mtx\""; done >>new
    run -0 "$SPBENCH" compare new new
    [[ ${lines[-1]} == *" 5 same, 0 new" ]]
}

@test "plug-ins that differ are compared with one another, but never pooled" {
    record a 10 '"job_plugins":"aa"' >old
    for time in 10 10; do record a $time '"job_plugins":"bb"'; done >new
    record a 20 '"job_plugins":"cc"' >>new
    run -3 "$SPBENCH" compare old new
    [[ ${lines[0]} == "slower   a cpu csr job_plugins=cc" && ${lines[-1]} == *"1 slower, 0 faster, 1 same, 0 new" ]]
    run -0 "$SPBENCH" compare new new
    [[ ${lines[-1]} == *"0 slower, 0 faster, 2 same, 0 new" ]]
}

@test "a byte order mark is passed over, also where files were joined" {
    for name in a b; do printf '\xef\xbb\xbf' && record $name 10; done >marked
    run -0 "$SPBENCH" compare marked marked
    [[ ${lines[-1]} == *"2 same, 0 new" ]]
}

@test "--mean fails on a small slowdown that all cases share" {
    for name in a b c; do record $name 100; done >old
    for name in a b c; do record $name 102; done >new
    run -0 "$SPBENCH" compare old new
    run -0 "$SPBENCH" compare old new --mean=2.1
    run -0 "$SPBENCH" compare new old --mean=0
    run -3 "$SPBENCH" compare old new --mean=1.9
    [[ $output == *"3 same"*"the geometric mean is 2.00% slower, and --mean allows 1.9%" ]]
}

@test "native and explicit transposes are two cases, and an old failure without either matches" {
    record a 10 '"trans":"t","transpose":"native"' >old
    record a 10 '"trans":"t","transpose":"explicit"' >new
    run -1 "$SPBENCH" compare old new
    [[ ${lines[0]} == "missing  a cpu csr trans=t transpose=native" ]]
    record a null '"trans":"t","transpose":null,"status":"failed"' >old
    run -4 "$SPBENCH" compare old new
    [[ $output == *"0 missing"*"1 new"* ]]
}

@test "GPU times may drift between processes, short ones most" {
    judged 0 same 200 207 '"device":0'
    judged 3 slower 200 220 '"device":0'
    judged 3 slower 200 207 '"device":0' --drift=1
    judged 0 same 2.5 2.9 '"device":0'
    judged 3 slower 2.5 3.5 '"device":0'
}

@test "the worst change comes first, with the geometric mean and a changed library" {
    for name in a b c; do record $name 10 '"cusparse":"12.5.10"'; done >old
    { record a 20 && record b 40 && record c 10; } | sed 's/}/,"cusparse":"12.6.3"}/' >new
    run -3 "$SPBENCH" compare old new
    [[ ${lines[0]} == "Different cuSPARSE: 12.5.10 -> 12.6.3" && ${lines[1]} == "slower   b cpu csr" ]]
    [[ ${lines[2]} == *"+300.0%"* && $output == *"old time: 2.000 over 3 cases"* ]]
}

@test "a wrong or missing case never passes, and outranks a slowdown" {
    { record a 10 && record b 10; } >old
    for verdict in wrong unverified failed timeout unsupported no_memory; do
        { record a 99 && record b 1 "\"status\":\"$verdict\""; } >new
        run -1 "$SPBENCH" compare old new --threshold=1000
    done
    record a 99 >new
    run -1 "$SPBENCH" compare old new
    [[ ${lines[0]} == "missing  b cpu csr" ]]
    { cat old && record b 1 '"status":"wrong"'; } >new
    run -1 "$SPBENCH" compare old new
    run -1 "$SPBENCH" compare new new
    run -1 "$SPBENCH" compare old /dev/null
}

@test "a moved file matches; another pattern or case does not" {
    record ss:HB/a 10 >old
    record /moved/a.mtx.gz 10 '"alpha":1,"loops":5,"unknown":[1]' >new
    run -0 "$SPBENCH" compare old new
    for field in '"fingerprint":"g"' '"op":"spmm"' '"trans":"t"' '"nrhs":4' '"layout":"row"' \
        '"b":"c.mtx"' '"alpha":"1+2i"' '"block":2' '"threads":2' '"timing":"cold"'; do
        record a 10 "$field" >new
        run -1 "$SPBENCH" compare old new
        [[ ${lines[-1]} == *"1 missing"*"1 new" ]]
    done
}

@test "a --deterministic case is not its twin, and a record from before that field matches either" {
    local plain='"deterministic_requested":false' strict='"deterministic_requested":true'
    { record a 10 "$plain" && record a 20 "$strict"; } >both
    { record a 10 "$plain" && record a 30 "$strict"; } >new
    run -3 "$SPBENCH" compare both new
    [[ ${lines[0]} == "slower   a cpu csr deterministic_requested=true" && ${lines[1]} == *+50.0%* ]]
    [[ ${lines[-1]} == *"1 slower, 0 faster, 1 same, 0 new" ]]
    record a 10 >old
    run -3 "$SPBENCH" compare old both
    [[ ${lines[-1]} == *"0 missing, 1 slower, 0 faster, 1 same, 0 new" ]]
    run -0 "$SPBENCH" compare both old
    [[ ${lines[-1]} == *"0 missing, 0 slower, 1 faster, 1 same, 0 new" ]]
    records gen:dense,n=4 --backend=ref >old
    records gen:dense,n=4 --backend=ref --deterministic >new
    run -1 "$SPBENCH" compare old new
    [[ ${lines[-1]} == *"1 missing"*"1 new" ]]
}

@test "repeated runs give their median, and their spread counts as noise" {
    for time in 100 100 100 100 500; do record a $time; done >new
    record a 100 >old
    run -0 "$SPBENCH" compare old new
    for time in 90 108 126; do record a $time; done >new
    run -4 "$SPBENCH" compare old new
    [[ $output == *"+8.0%"* ]]
}

@test "spbench's own records compare, and unsupported cases are passed over" {
    records gen:dense,n=4 --backend=cpu --format=csr,coo >old
    run -0 "$SPBENCH" compare old old
    [[ ${lines[-1]} == "0 wrong, 0 missing, 0 slower, 0 faster, $(grep -c '"ok"' old) same, 0 new" ]]
}

@test "what is not a file of records is refused with its line" {
    record a 10 >old
    for line in '{"schema":1,"ma' 'schema,matrix' '[]' "$(record a null)" "$(record a 1 '"schema":2')"; do
        { cat old && echo "$line"; } >new
        run -2 "$SPBENCH" compare old new
        [[ $output == "spbench: new:2: "* ]]
    done
    run -2 "$SPBENCH" compare /dev/null old
    run -2 "$SPBENCH" compare old absent
    run -2 "$SPBENCH" compare old .
    run -2 "$SPBENCH" compare old
}

# cost_judged CODE VERDICT METRIC OLD NEW [NEW'S FIELDS [OPTION]]
cost_judged() {
    local field=${3/setup/setup_us}
    { record a 100 "\"$field\":$4" && record b 100 "\"$field\":1"; } >old
    { record a 900 "\"$field\":$5${6:+,$6}" && record b 100 "\"$field\":1"; } >new
    run "-$1" "$SPBENCH" compare old new --metric="$3" --fields=verdict,matrix,metric "${@:7}"
    [[ $output == *"$2"$'\ta\t'"$3"* ]]
}

@test "a set-up counts beyond what one measurement can be off by" {
    cost_judged 3 slower setup 169 500000
    cost_judged 3 slower setup 0 500000
    cost_judged 0 faster setup 500000 169
    cost_judged 0 same setup 0 0
    cost_judged 0 same setup 169 50000
    cost_judged 0 same setup 100000 349000
    cost_judged 3 slower setup 100000 351000
    cost_judged 0 same setup 100000 351000 '' --threshold=300
    cost_judged 0 inconclusive setup 169 200000 '"cpu_wait":0.5'
    cost_judged 3 slower setup 169 500000 '"cpu_wait":0.9'
    record a 100 '"setup_us":200' >>new
    run -0 "$SPBENCH" compare old new --metric=setup
}

@test "bytes count beyond the threshold, unless another variant ran or the figure is missing" {
    cost_judged 0 same bytes 1000 1029
    cost_judged 3 slower bytes 1000 1031
    cost_judged 0 faster bytes 1000 900
    cost_judged 0 inconclusive bytes 1000 2000 '"variant":"other"'
    cost_judged 3 inconclusive bytes 1000 2000 '"variant":"other"' --strict
    cost_judged 0 inconclusive bytes 1000 null
}

@test "each metric has its own verdict and conclusion, and the mean is of the times" {
    record a 100 '"setup_us":169,"bytes":1000' >old
    record a 101 '"setup_us":500000,"bytes":1000' >new
    run -0 "$SPBENCH" compare old new
    run -3 "$SPBENCH" compare old new --metric=time,setup,bytes
    [[ ${lines[0]} == "slower   a cpu csr metric=setup" && ${lines[1]} == *" 169 us -> 500 ms" ]]
    [[ $output == *"1.010 over 1 case"*"1 slower, 0 faster, 2 same"* ]]
    record a 115 '"noise":0.2,"bytes":1000' >new
    run -4 "$SPBENCH" compare old new --metric=time,bytes
    record a null '"status":"wrong"' >new
    run -1 "$SPBENCH" compare old new --metric=setup,bytes
    [[ ${lines[-1]} == "1 wrong, "* ]]
    run -2 "$SPBENCH" compare old old --metric=colour
    run -2 "$SPBENCH" compare old old --metric=setup --mean=1
}
