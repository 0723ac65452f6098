#!/usr/bin/env bats

load common

list_with() {
    [[ -e $SPBENCH_TESTS/libcusparse_fake.so ]] || skip "built without CUDA"
    run "$1" "$SPBENCH" list --cusparse="$2"
}

@test "--cusparse loads the library named, by a bare name or by its folder" {
    export FAKE_CUSPARSE_MAJOR=12
    ln -s "$SPBENCH_TESTS/libcusparse_fake.so" libcusparse.so.12
    for path in libcusparse.so.12 .; do
        list_with -0 "$path"
        [[ $output == *"cuSPARSE  12.9.87 from"*/libcusparse_fake.so* ]]
    done
}

@test "another major version is refused" {
    FAKE_CUSPARSE_MAJOR=11 list_with -4 "$SPBENCH_TESTS/libcusparse_fake.so"
    [[ $output == *"it is cuSPARSE 11.9.87"* ]]
}

@test "a status is named with its call" {
    list_with -4 "$SPBENCH_TESTS/libcusparse_fake.so"
    [[ $output == *"cusparseGetProperty: internal error (CUSPARSE_STATUS_INTERNAL_ERROR)"* ]]
}

@test "a missing file, and a library that is not cuSPARSE, are named" {
    list_with -4 absent.so
    [[ $output == *"absent.so: No such file"* ]]
    list_with -4 "$(ldd "$SPBENCH" | awk '/libm\.so/ { print $3 }')"
    [[ $output == *"lacks cusparseGetProperty"* ]]
}

@test "a plug-in that brings its own cuSPARSE does not change the back end's" {
    [[ -e $SPBENCH_TESTS/libcusparse_fake.so ]] || skip "built without CUDA"
    needs cc --version
    mkdir usual theirs
    cp "$SPBENCH_TESTS/libcusparse_fake.so" usual/libcusparse.so.12
    cp "$SPBENCH_TESTS/libcusparse_fake.so" theirs/libcusparse.so.12
    cc -shared -fPIC -I"$BATS_TEST_DIRNAME/../../src" "$BATS_TEST_DIRNAME/../plugins/sample.c" -lm \
        -Wl,--no-as-needed,--disable-new-dtags,-rpath,"$PWD/theirs" theirs/libcusparse.so.12 -o own.so
    export LD_LIBRARY_PATH=$PWD/usual
    [[ $(ldd own.so) == */theirs/* ]]
    FAKE_CUSPARSE_MAJOR=12 run -0 "$SPBENCH" list --plugin=own.so
    [[ $output == *"12.9.87 from"*/usual/libcusparse.so.12 ]]
}
