#!/bin/bash
# Writes a program's completion for zsh from its --help.
# shellcheck disable=SC2317 source=packaging/manual/help.sh
source "$(dirname "$0")/help.sh"

# One option, as _arguments wants it. Any may be repeated.
print_option() {
    local text=${4//[/\\[} value='' specification
    text=${text//]/\\]}
    if [[ $3 == *'|'* && $3 == [a-z]* ]]; then
        value=":$2:(${3//|/ })"
    elif [[ -n $3 ]]; then
        value=":${3//:/\\:}:_files"
    fi
    for specification in ${1:+"*-$1${3:++}"} ${2:+"*--$2${3:+=}"}; do
        specification+="[$text]$value"
        printf ' \\\n        %s' "${specification@Q}"
    done
}

print_command_case() {
    local actions
    actions=$(actions_of "$1")
    printf '%s)\n    _arguments -S' "$1"
    each_option "${help[$1]}" print_option
    printf ' \\\n        %s\n    ;;\n' "${actions:+"':action:($actions)' "}'*:file:_files'"
}

print_completion() {
    local name row
    printf '#compdef %s\n# Completion of %s for zsh, made from its --help.\n\n' "$program" "$program"
    echo 'local -a subcommands=('
    for name in "${commands[@]}"; do
        row="$name:${summary[$name]}"
        echo "    ${row@Q}"
    done
    cat <<'END'
    'help:describe a command'
)
if ((CURRENT == 2)); then
    _describe command subcommands || _files
    return
fi
shift words
((CURRENT--))

case $words[1] in
END
    for name in "${commands[@]}"; do
        print_command_case "$name"
    done
    printf '%s\n' 'help) _describe command subcommands ;;' '*) _files ;;' 'esac'
}

write print_completion
