#!/bin/bash
# Writes a program's man page from its --help, and ends it with the file PROGRAM.roff.
# shellcheck disable=SC2317 source=packaging/manual/help.sh
source "$(dirname "$0")/help.sh"

# Copies text so that roff shows it as it is.
escape() {
    sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e "s/'/\\\\(aq/g" -e 's/^\./\\\&./'
}

# Turns help into paragraphs. Indented lines are tables or examples, and keep their layout.
paragraphs() {
    escape | awk '
        /^ / != verbatim { verbatim = !verbatim; print verbatim ? ".PP\n.nf" : ".fi"; gap = !verbatim }
        /^$/ { gap = NR > 1; next }
        gap { if (!verbatim) print ".PP"; gap = 0 }
        { print }
        END { if (verbatim) print ".fi" }' | sed '1{/^\.PP$/d}'
}

# What a help says between its usage and its first heading.
description() {
    sed -E -e 1d -e '/^(Commands|Options).*:$/,$d' <<<"$1" | paragraphs
}

print_option() {
    printf '.TP\n\\fB%s\\fR%s\n' "$(escape <<<"${1:+-$1, }--$2")" "${3:+ \\fI$3\\fR}"
    escape <<<"$4"
}

# The options that every command has are left to the section on options.
name_option() {
    local name
    for name in "${commands[@]}"; do
        if [[ ${help[$name]} != *" --$2 "* ]]; then
            echo "--$2"
            return
        fi
    done
}

print_command() {
    local usage=${help[$1]%%$'\n'*} options
    echo ".SS \"$(escape <<<"${usage#Usage: }")\""
    description "${help[$1]}"
    options=$(each_option "${help[$1]}" name_option | paste -sd ' ')
    if [[ -n $options ]]; then
        printf '.PP\nOptions: \\fB%s\\fR\n' "$(escape <<<"$options")"
    fi
}

print_page() {
    local name version usage=${overview%%$'\n'*} purpose
    version=$("${run[@]}" --version)
    purpose=$(sed -n '3{s/[,.].*//;s/^A /a /;p}' <<<"$overview")
    echo ".TH ${program^^} 1 \"\" \"Tags ${version#* }\" \"Tags manual\""
    printf '.nh\n.ad l\n'
    printf '.SH NAME\n%s \\- %s\n' "$program" "$(escape <<<"$purpose")"
    printf '.SH SYNOPSIS\n.B %s\n%s\n' "$program" "$(escape <<<"${usage#"Usage: $program "}")"
    echo .SH DESCRIPTION
    description "$overview"
    echo .SH COMMANDS
    for name in "${commands[@]}"; do
        print_command "$name"
    done
    printf '.SH OPTIONS\nOptions go before or after the arguments.\n'
    each_option "$overview" print_option
    echo .SH EXIT STATUS
    paragraphs <<<"${overview#*Exit status: }"
    cat "$(dirname "$0")/$program.roff"
}

write print_page
