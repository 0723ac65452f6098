#!/usr/bin/env bats
# What compare says of the node, its use of memory, and the summaries of compare, a run and check.
# shellcheck disable=SC2016 # A command is quoted for another shell.

load common

# record MATRIX TIME [FIELDS]: later fields replace the usual ones.
record() {
    printf '{"schema":1,"matrix":"%s","backend":"cuda","format":"csr","status":"ok",' "$1"
    printf '"noise":0.001,"time_us":%s%s}\n' "$2" "${3:+,$3}"
}

one_of_each_verdict() {
    for name in wrong missing slower inconclusive faster same; do record $name 100; done >old
    {
        record wrong 100 '"status":"wrong","reason":"row 3 <is> \"off\" & \u001b\uffff"'
        record slower 200 '"driver":"581"'
        record inconclusive 115 '"noise":0.2'
        record faster 25
        record same 100
        record "new <&\\\"\\n" 1
    } >new
}

@test "the node's fields are pointed out where both sides have them and they differ" {
    node='"host":"a","gpu_uuid":"GPU-1","gpu_pci":"0:1B","power_limit_watts":700.0,"ecc":true,'
    node+='"mig":false,"max_sm_clock_mhz":1980,"memory_clock_mhz":2619,"throttle":"none"'
    { record a 10 "$node"',"sm_clock_mhz":1980' && record b 10 "$node"',"sm_clock_mhz":1965'; } >old
    {
        record a 10 "$node"',"sm_clock_mhz":1980,"gpu_uuid":"GPU-2","power_limit_watts":350,"ecc":false'
        record b 10 "$node"',"sm_clock_mhz":1110,"gpu_uuid":"GPU-2","power_limit_watts":350,"ecc":false,"throttle":"power_cap,hw_thermal"'
    } >new
    "$SPBENCH" compare old new | grep ^Different >said
    diff - said <<'END'
Different GPU UUID: GPU-1 -> GPU-2
Different power limit (W): 700 -> 350
Different ECC: true -> false
Different lowest SM clock (MHz): 1965 -> 1110
Different throttling: none -> power_cap, hw_thermal
END
    sed 's/1965/1950/' old >warmer
    { record a 10 && record b 10; } >released
    for other in warmer released; do
        run -0 "$SPBENCH" compare $other old
        [[ $output != *Different* ]]
    done
}

@test "a reordered case is not its twin, and an older record was not reordered" {
    record a 10 >old
    { record a 10 '"reorder":"none"' && record a 99 '"reorder":"rcm"'; } >new
    run -0 "$SPBENCH" compare old new
    [[ ${lines[-1]} == *"0 slower, 0 faster, 1 same, 1 new" ]]
    run -1 "$SPBENCH" compare new old
    [[ ${lines[0]} == "missing  a cuda csr reorder=rcm" ]]
}

@test "JSON has every case with its verdict, the counts, the means and the exit code" {
    needs python3 -c pass
    one_of_each_verdict
    run -1 --separate-stderr "$SPBENCH" compare old new --output=json
    [[ ${#lines[@]} == 1 ]]
    python3 - "$output" <<'END'
import json, math, sys
said = json.loads(sys.argv[1])
cases = {case["verdict"]: case for case in said["cases"]}
assert list(cases) == list(said["counts"]) and set(said["counts"].values()) == {1}
assert all(case["matrix"].split()[0] == verdict for verdict, case in cases.items())
assert cases["new"]["matrix"] == 'new <&"\n' and cases["missing"]["status"] is None
assert cases["wrong"]["reason"] == 'row 3 <is> "off" & \x1b\uffff'
slower = cases["slower"]
assert (slower["old_us"], slower["new_us"], slower["ratio"], slower["allowance"]) == (100, 200, 2, 0.03)
assert (slower["backend"], slower["format"], slower["reorder"]) == ("cuda", "csr", "none")
assert cases["inconclusive"]["doubt"] == "the noise is too high"
assert math.isclose(said["mean_ratio"], (2 * 1.15 * 0.25) ** 0.25)
assert said["backends"] == {"cuda": {"ratio": said["mean_ratio"], "cases": 4}}
assert said["differences"] == {"driver": {"old": [], "new": ["581"]}}
assert (said["old"], said["new"], said["exit_code"]) == ("old", "new", 1)
END
}

# The suite's counts, checked against its tests, and then each test that did not pass.
junit() {
    "$SPBENCH" "${command:-compare}" --output=junit "$@" 2>/dev/null | python3 -c '
import sys, xml.etree.ElementTree as tree
suite = tree.parse(sys.stdin).find("testsuite")
counts = [len(suite.findall(".//" + tag)) for tag in ("testcase", "failure", "error", "skipped")]
assert counts == [int(suite.get(name)) for name in ("tests", "failures", "errors", "skipped")]
print(*counts, *(p.get("name") + "=" + p.get("value") for p in suite.iter("property")))
for test in suite.iter("testcase"):
    for result in test:
        assert result.text == result.get("message")
        print(result.tag, test.get("classname"), test.get("name"), result.get("message"), sep="|")'
}

@test "JUnit is well formed whatever the names, and fails the tests that fail compare" {
    needs python3 -c pass
    one_of_each_verdict
    junit old new >said
    diff - said <<'END'
7 3 0 1 driver=none -> 581
failure|wrong|cuda csr|wrong: wrong: row 3 <is> "off" & ??
failure|missing|cuda csr|missing
failure|slower|cuda csr|slower: +100.0%, with 3.0% allowed; 100.00 -> 200.00 us
skipped|inconclusive|cuda csr|inconclusive: +15.0%, with 20.1% allowed; 100.00 -> 115.00 us; the noise is too high
END
    [[ $(junit old new --strict --mean=1) == "8 4 0 0 "* ]]
    record "a$(printf 'é%.0s' {1..600})" 100 >old
    sed 's/:100/:102/' old >$'new\xff'
    [[ $(junit old $'new\xff' --mean=1) == "2 1 0 0"*"geometric mean|+2.00%, with 1% allowed" ]]
    record a null '"status":"unsupported"' >old
    [[ $(junit old old) == "1 0 1 0"* ]]
}

@test "each command refuses the forms that it cannot write" {
    record a 1 >old
    run -2 "$SPBENCH" compare old old --output=csv
    run -2 "$SPBENCH" gen:dense,n=2 --output=junit
    run -2 "$SPBENCH" sweep --results=out gen:dense,n=2 -- --output=junit
    run -2 "$SPBENCH" sweep --results=out gen:dense,n=2 -- --output=markdown
    run -2 "$SPBENCH" check --output=markdown
    run -2 "$SPBENCH" info gen:dense,n=2 --output=junit
    run -4 bash -c '"$SPBENCH" gen:dense,n=2 --loops=1 --output=markdown >/dev/full'
    run -4 bash -c '"$SPBENCH" compare old old --output=json >/dev/full'
}

# capped KIB ARGUMENT...
capped() {
    (ulimit -d "$1" && exec "$SPBENCH" "${@:2}")
}

@test "a sweep's records take little memory, and a lack of it is not blamed on the file" {
    [[ -z $SPBENCH_SANITIZED ]] || skip "the sanitizers need more memory than the cap"
    needs python3 -c pass
    "$BATS_TEST_DIRNAME/../../benchmarks/large_results.py" 8000 --write=sweep
    run -0 capped 40000 compare sweep sweep
    seq 20000 | awk '{ printf "{\"schema\":1,\"matrix\":\"%0900d\",\"status\":\"failed\"}\n", $1 }' >long
    for kib in 14000 15000 16000 17000 18000 19000; do
        run -4 capped $kib compare long long
        [[ $output == "spbench: long:"*": out of memory for the records" ]]
    done
}

@test "--fields gives a script the summary or the cases, and --failure fails any comparison" {
    one_of_each_verdict
    run -1 "$SPBENCH" compare old new --fields=verdict,matrix,new_us
    [[ ${#lines[@]} == 7 && ${lines[1]} == $'missing\tmissing\t-' && ${lines[2]} == $'slower\tslower\t200.0' ]]
    [[ $("$SPBENCH" compare old old --fields=mean_ratio,exit_code) == $'1.0\t0' ]]
    run -2 "$SPBENCH" compare old old --fields=colour
    run -2 "$SPBENCH" compare old old --fields=verdict --output=json
    run -1 "$SPBENCH" compare /dev/null /dev/null --failure=$'<lost\xff' --output=junit
    [[ $output == *'failures="1"'*'<failure message="&#60;lost\xff">'* ]]
}

@test "Markdown opens with the verdict, and keeps names as text" {
    record a 100 >old
    record a 102 >new
    [[ $("$SPBENCH" compare old new --output=markdown) == $'### Passed: 1 same\n\n'*"is 1.020." ]]
    run -3 "$SPBENCH" compare old new --output=markdown --mean=1
    [[ $output == "### Failed: 1 same"*'more than `--mean` allows'* ]]
    record a 115 '"noise":0.2' >new
    run -4 "$SPBENCH" compare old new --output=markdown
    [[ ${lines[0]} == "### No conclusion: 1 inconclusive" ]]
    record '`a|b``\n<i>\"' 100 '"status":"wrong","reason":"@all *x*","driver":"1|2"' >new
    run -1 --separate-stderr "$SPBENCH" compare old new --output=markdown --failure='<lost>'
    diff - <(echo "$output") <<'END'
### Failed: 1 wrong, 1 missing

| Error |
|---|
| `<lost>` |

| Verdict | Matrix | Case | Change |
|---|---|---|---|
| wrong | ``` `a\|b``?<i>" ``` | `cuda csr` | `wrong: @all *x*` |
| missing | `a` | `cuda csr` |  |

| Different | Old and new |
|---|---|
| driver | `none -> 1\|2` |
END
}

@test "Markdown fits a comment, however many and long the names" {
    ticks=$(printf '`%.0s' {1..2000})
    for i in {1..50}; do
        record "$i$(printf 'é%.0s' {1..200})$ticks" 1 "\"status\":\"wrong\",\"reason\":\"$ticks\",\"alg\":\"$ticks\""
    done >new
    run -1 --separate-stderr "$SPBENCH" compare new new --output=markdown
    [[ ${#output} -lt 65536 && ${lines[-1]} == "And 30 more." ]]
    iconv -f UTF-8 -t UTF-8 <<<"$output" >/dev/null
}

@test "a run's Markdown has one verdict for all matrices, and its failures first" {
    "$SPBENCH" convert gen:dense,n=3 $'a|`\n.mtx'
    run -0 --separate-stderr records $'a|`\n.mtx' gen:dense,n=2 --backend=ref --output=markdown
    [[ ${lines[0]} == "### Passed: 2 verified, 0 not run" && ${#lines[@]} == 5 ]]
    [[ ${lines[3]} == '| ok, fastest | `` a\|`?.mtx `` | `ref csr f64'* && ${lines[4]} == "| ok, fastest | "* ]]
    run -2 --separate-stderr records absent.mtx gen:dense,n=2 --backend=ref --output=markdown
    [[ $output == "### Failed: 1 verified"*'| `absent.mtx: '* ]]
    SPBENCH=$SPBENCH_TESTS/faulty run -1 --separate-stderr records gen:dense,n=9 --backend=ref,faulty --alg=gives-nan --output=markdown
    [[ ${lines[0]} == "### Failed: 1 failed, 1 verified"* && ${lines[3]} == "| wrong | "* ]]
    run -0 --separate-stderr records gen:dense,n={2..31} --backend=ref --output=markdown
    [[ ${lines[-1]} == "And 10 more." ]]
}

@test "check gives JSON and JUnit" {
    needs python3 -c pass
    kernels=("--plugin=$SPBENCH_TESTS/plugin_mistakes.so" "--alg=folds_alpha_in,ignores_beta")
    run -1 --separate-stderr "$SPBENCH" check "${kernels[@]}" --output=json
    python3 - "${lines[@]}" <<'END'
import json, sys
kernels = {kernel["alg"]: kernel for kernel in map(json.loads, sys.argv[1:])}
sound, wrong = kernels["folds_alpha_in"], kernels["ignores_beta"]
assert (sound["outcome"], sound["problem"], sound["reason"]) == ("ok", None, None)
assert wrong["outcome"] == "FAILED" and "beta=" in wrong["problem"] and wrong["reason"]
END
    [[ $(command=check junit "${kernels[@]}") == $'2 1 0 0\nfailure|'*"|spmv csr ignores_beta|FAILED: "*beta=* ]]
}

@test "a check that cannot start is an error in JUnit" {
    needs python3 -c pass
    run -4 "$SPBENCH" check --backend=ref --format=bsr --output=junit
    [[ $(command=check junit --backend=ref --format=bsr) == \
        $'1 0 1 0\nerror|spbench|check|none of the kernels asked for can run' ]]
    [[ $(command=check junit --plugin=$'absent\xb5<.so') == $'1 0 1 0\nerror|'*absent* ]]
}
