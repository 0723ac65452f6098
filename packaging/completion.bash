# Completion for spbench. The build puts the tables that it reads in front of this.
# shellcheck disable=SC2154

# Offers the choices for a word's last comma-separated item. With FILE, and no match, bash offers files.
_spbench_offer() {
    local choices=$1 word=$2
    [[ $choices != *FILE ]] || compopt -o default 2>/dev/null
    mapfile -t COMPREPLY < <(compgen -P "${word%"${word##*,}"}" -W "${choices%FILE}" -- "${word##*,}")
}

_spbench() {
    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} command=run earlier
    for earlier in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ $command != run || "$_spbench_commands " != *" $earlier "* ]] || command=$earlier
        [[ $earlier != -- ]] || command=run
    done
    # bash makes three words of --name=value.
    [[ $word != = ]] || word=
    [[ $before != = ]] || before=${COMP_WORDS[COMP_CWORD - 2]}
    COMPREPLY=()
    if [[ $before =~ ^--([a-z-]+)$ && ${_spbench_values[${BASH_REMATCH[1]}]+takes} ]]; then
        _spbench_offer "${_spbench_values[${BASH_REMATCH[1]}]}" "$word"
    elif [[ $word == -* ]]; then
        _spbench_offer "${_spbench_options[$command]}" "$word"
        [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null
    elif [[ $command == help ]]; then
        _spbench_offer "run $_spbench_commands" "$word"
    else
        compopt -o filenames 2>/dev/null
        mapfile -t COMPREPLY < <(
            compgen -f -- "$word"
            ((COMP_CWORD > 1)) || compgen -W "$_spbench_commands" -- "$word"
        )
    fi
    return 0
}

complete -F _spbench spbench
