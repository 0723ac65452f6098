#!/usr/bin/env bats
# shellcheck disable=SC2154  # bats sets $stderr

load common

options_in_help() {
    "$SPBENCH" help "$1" | sed -n 's/^  \(--[a-z-]*\).*/\1/p'
}

@test "the overview fits 40 lines, and leads to every command" {
    "$SPBENCH" --help >overview
    [[ $(wc -l <overview) -le 40 && $(wc -L <overview) -le 100 ]]
    "$SPBENCH" help | cmp - overview
    for command in info convert sweep compare check list help "help run"; do
        grep -q "spbench $command" overview
    done
}

@test "each command has its own help, under both spellings" {
    for command in info convert sweep compare check list; do
        "$SPBENCH" help $command >text
        "$SPBENCH" $command --help | cmp - text
        [[ $(head -n 1 text) == "Usage: spbench $command"* && $(wc -L <text) -le 100 ]]
    done
    "$SPBENCH" help run >text
    "$SPBENCH" absent.mtx --help | cmp - text
    [[ $(xargs -0 <text | tr -s ' \n' ' ') == *"--slice=LIST The number of rows in a slice of SELL. Default: 32."* ]]
    run -2 "$SPBENCH" help seep
    [[ $output == *seep*sweep* ]]
    run -2 "$SPBENCH" help run info
}

@test "a command's help has just the options that it takes" {
    [[ $(options_in_help list | xargs) == "--cusparse --plugin --fields --help --version" ]]
    for command in run info convert sweep compare check list; do
        options_in_help $command >$command.options
    done
    for option in --real --retry --strict --undirected; do
        for command in run info convert sweep compare check list; do
            run "$SPBENCH" "${command#run}" $option --version
            [[ $status == $(grep -qx -- $option $command.options && echo 0 || echo 2) ]]
        done
    done
}
