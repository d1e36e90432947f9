#!/bin/bash
# Writes a program's completion for bash from its --help.
# shellcheck disable=SC2317 source=packaging/manual/help.sh
source "$(dirname "$0")/help.sh"

print_name() {
    printf ' %s' "--$2"
}

# A case for an option that takes a value: its choices, if it lists them.
print_value_case() {
    local choices=
    if [[ $3 == *'|'* && $3 == [a-z]* ]]; then
        choices=${3//|/ }
    fi
    if [[ -n $3 ]]; then
        echo "        ${1:+-$1 | }--$2) is_value=true choices='$choices' ;;"
    fi
}

print_command_cases() {
    local name
    for name in "${commands[@]}"; do
        echo "    $name) options='$(each_option "${help[$name]}" print_name)' actions='$(actions_of "$name")' ;;"
    done
}

print_completion() {
    cat <<END
# Completion of $program for bash, made from its --help. Where it offers nothing, bash offers files.

_$program() {
    local word operands=() is_value=false choices options='--help --version' actions='' ended=false
    for word in "\${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if \$is_value; then
            [[ \$word == = ]] || is_value=false
            continue
        fi
        case \$word in
$(each_option "$overview" print_value_case)
        --) ended=true ;;
        -*) ;;
        *) operands+=("\$word") ;;
        esac
    done
    case \${operands[0]-} in
$(print_command_cases)
    help) actions='${commands[*]}' ;;
    esac

    word=\${COMP_WORDS[COMP_CWORD]}
    if \$is_value; then
        word=\${word#=}
    elif [[ \$word == -* ]] && ! \$ended; then
        choices=\$options
    elif ((\${#operands[@]} == 0)); then
        choices='${commands[*]} help'
    elif ((\${#operands[@]} == 1)); then
        choices=\$actions
    else
        choices=
    fi
    mapfile -t COMPREPLY < <(compgen -W "\$choices" -- "\$word")
}

complete -o default -F _$program $program
END
}

write print_completion
