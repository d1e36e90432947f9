# shellcheck shell=bash
# Reads a program's --help, for the scripts beside this one, which take OUTPUT [EMULATOR...] PROGRAM.
# shellcheck disable=SC2034 # those scripts use the variables
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C

output=${1:?usage: $0 OUTPUT [EMULATOR...] PROGRAM}
run=("${@:2}")
program=$(basename "${run[-1]}")

# The help of each command, read once. `overview` is that of the program.
overview=$("${run[@]}" --help)
declare -A help summary
commands=()

# Between a command and its summary lies its synopsis, where only a list such as a|b starts with
# a small letter.
command_row='^  ([a-z][a-z-]*) +(([^a-z ][^ ]* +|[^ ]+\|[^ ]+ +)*)([a-z].*)$'
while IFS= read -r line && [[ $line != Options* ]]; do
    if [[ $line =~ $command_row ]]; then
        commands+=("${BASH_REMATCH[1]}")
        summary[${BASH_REMATCH[1]}]=${BASH_REMATCH[4]}
        help[${BASH_REMATCH[1]}]=$("${run[@]}" help "${BASH_REMATCH[1]}")
    fi
done <<<"$overview"
if ((${#commands[@]} == 0)); then
    echo "$0: found no command in the help of $program" >&2
    exit 1
fi

# each_option HELP FUNCTION: calls FUNCTION LETTER NAME VALUE TEXT. The first three may be empty.
each_option() {
    local line row='^  (-(.),|   ) --([a-z0-9-]*)( ([A-Z][^ ]*|[^ ]+\|[^ ]+))? +(.*)$'
    while IFS= read -r line; do
        if [[ $line =~ $row ]]; then
            "$2" "${BASH_REMATCH[2]}" "${BASH_REMATCH[3]}" "${BASH_REMATCH[5]}" "${BASH_REMATCH[6]}"
        fi
    done <<<"${1#*$'\n'Options}"
}

# Prints on one line the words that a command such as `tagkv ns` takes before its store.
actions_of() {
    sed -n 's/^  \([a-z][a-z-]*\)  *STORE.*/\1/p' <<<"${help[$1]}" | awk '!seen[$0]++' | paste -sd ' '
}

# write FUNCTION: a failure leaves no file for the build to take as finished.
write() {
    "$1" >"$output.part"
    mv "$output.part" "$output"
}
