#!/usr/bin/env bats

@test "each folder of src/ includes only those above it" {
    cd "$BATS_TEST_DIRNAME/../../src"
    local order=(base matrix io device kernels measure ops plan record bench check report options api cli)
    [[ $(printf '%s/\n' "${order[@]}" | sort | xargs) == "$(printf '%s\n' */ | sort | xargs)" ]]
    for ((at = 0; at + 1 < ${#order[@]}; at++)); do
        below=$(IFS='|' && echo "${order[*]:at+1}")
        grep -rnE "^ *# *(include|define TEMPLATE) \"(\.\.|$below)/" "${order[at]}" && return 1
    done
    true
}

@test "only the operations and the kernels know one operation from another" {
    cd "$BATS_TEST_DIRNAME/../../src"
    [[ $(grep -rlE 'SPB_SP(MV|MM|GEMM|SV)|"sp(mm|gemm|sv)"' . | grep -vE '^./(ops|kernels)/' | sort | xargs) == \
        "./api/build.c ./api/spgemm.c ./spbench.h" ]]
}

@test "the harness knows no back end by name" {
    cd "$BATS_TEST_DIRNAME/../../src"
    # "cusparse" is also the name of an option, a converter and a record's field.
    run grep -rnE '"(ref|cpu|cuda)"|backend.*"cusparse"' ops plan bench check api
    ((status == 1))
}
