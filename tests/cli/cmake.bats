#!/usr/bin/env bats
# Projects outside the checkout find an installation, which `make stage` has put in another place than its prefix.
load common

prefix="$SPBENCH_TESTS/a stage/opt/spbench"

needs_cmake() {
    [[ -z $SPBENCH_SANITIZED ]] || skip "the example is built without ASan"
    needs cmake --version
}

@test "CMake builds the installed example, which runs" {
    needs_cmake
    needs cc --version
    cp -r "$prefix/share/spbench/examples" .
    cmake -S examples -B build -DCMAKE_PREFIX_PATH="$prefix"
    MAKEFLAGS='' cmake --build build
    ldd build/cg | grep -F "a stage/opt/spbench/lib/libspbench.so.1"
    build/cg
}

# finds VERSION...
finds() {
    printf '%s\n' 'cmake_minimum_required(VERSION 3.19)' 'project(user LANGUAGES NONE)' \
        "find_package(spbench $* REQUIRED PATHS \"$prefix\" NO_DEFAULT_PATH)" >CMakeLists.txt
    cmake -S . -B "$(mktemp -d -p .)"
}

@test "find_package takes this version for an earlier one, but not for a later one" {
    needs_cmake
    version=$(sed -n 's/^Version: //p' "$prefix/lib/pkgconfig/spbench.pc")
    finds
    finds 0.1
    finds "$version" EXACT
    finds "0.1...$version"
    run ! finds 0.1 EXACT
    run ! finds "0.1...<$version"
    run ! finds 99
}
