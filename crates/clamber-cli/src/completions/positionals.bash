
# Offers a command after `--`, and files rather than options until a dash is typed.
_clamber_positionals() {
    local at word offers=()
    COMPREPLY=()
    for ((at = 2; at < COMP_CWORD; at++)); do
        [[ ${COMP_WORDS[at]} == -- ]] || continue
        if ((at + 1 == COMP_CWORD)) && [[ $2 != */* && ${COMP_WORDS[1]} =~ ^(check|run|profile)$ ]]; then
            COMPREPLY=($(compgen -c -- "$2"))
        fi
        return 0
    done
    _clamber "$@"
    [[ $2 == -* ]] && return 0
    for word in "${COMPREPLY[@]}"; do
        [[ $word == -* ]] || offers+=("$word")
    done
    COMPREPLY=("${offers[@]}")
}
complete -F _clamber_positionals -o bashdefault -o default clamber
