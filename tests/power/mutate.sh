#!/bin/bash
# Shows that the simulator can fail. Each fault in mutations.sh is put into a copy of one source
# file, and the simulator, linked to that, must find a broken promise.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
library=$here/../../libtags
tagkv=$here/../../tagkv

if (($# < 1 || $# > 2)) || [[ ! -f $1/tests/power/link-graph ]]; then
    cat >&2 <<'END'
Usage: tests/power/mutate.sh BUILD_FOLDER [--quick | PATTERN]

Tries every fault, or all but the rare ones, or those whose names match a regular expression.
BUILD_FOLDER must hold test_power, test_power_keys and test_power_privacy, built without sanitizers.
END
    exit 2
fi
link_arguments=$1/tests/power/link-
pattern=${2:-}
rare_pattern=$pattern
if [[ $pattern == --quick ]]; then
    pattern=''
    rare_pattern='^$'
fi
most_images=1000000
broken_promise=3
skipped=77

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/libtags" "$work/tagkv"

# A budget this small has checkpoints drop frames even in a small store.
flags=(-std=c11 -O1 -w -fno-strict-aliasing -D_GNU_SOURCE '-DSCRATCH_BUDGET=(64 * KIB)'
    -I "$library/include")
declare -A sources=([libtags]=$library/src [tagkv]=$tagkv/src)
declare -A has_passed=()

# mutations.sh changes these as it goes: the library that gets the fault, and who must catch it.
part=libtags
workload=graph

# compile FILE [SUBSTITUTE]: makes the object of one of the part's files.
compile() {
    local file=${sources[$part]}/$1 own=(-I "$library/src")
    [[ $part == libtags ]] || own=(-I "$tagkv/include" -fvisibility=hidden)
    "${CC:-cc}" "${flags[@]}" "${own[@]}" -iquote "${file%/*}" -c "${2:-$file}" \
        -o "$work/$part/${1//\//-}.o"
}

compile_part() {
    local file
    while read -r file; do
        compile "$file"
    done < <(find "${sources[$part]}" -name '*.c' -printf '%P\n')
}

# simulate IMAGES. tagkv's hidden names are made local, as in its library.
simulate() {
    local objects=("$work"/libtags/*.o)
    if [[ $part == tagkv ]]; then
        ld -r -o "$work/tagkv.o" "$work"/tagkv/*.o && objcopy --localize-hidden "$work/tagkv.o" || exit
        objects+=("$work/tagkv.o")
    fi
    "${CC:-cc}" -o "$work/simulator" "${objects[@]}" "@$link_arguments$workload" || exit
    "$work/simulator" --images "$1" >/dev/null 2>"$work/log"
}

# Without a fault the same build must pass, or a failure would prove nothing.
prepare_workload() {
    local status=0
    [[ -z ${has_passed[$workload]:-} ]] || return 0
    [[ $part == libtags ]] || compile_part
    simulate 500 || status=$?
    if ((status != 0)); then
        cat "$work/log"
        exit $((status == skipped ? skipped : 1))
    fi
    has_passed[$workload]=yes
}

# fault NAME FILE OLD NEW: OLD must occur exactly once in FILE, whether the fault is tried or not.
fault() {
    local name=$1 file=$2 old=$3 new=$4 source status=0
    local object=$work/$part/${file//\//-}.o
    source=$(<"${sources[$part]}/$file")
    if [[ $source != *"$old"* || ${source#*"$old"} == *"$old"* ]]; then
        echo "STALE   $name: its text does not occur exactly once in $file"
        failures=$((failures + 1))
        return
    fi
    if [[ ! $name =~ $pattern ]]; then
        return
    fi
    prepare_workload
    tried=$((tried + 1))
    printf '%s\n' "${source%%"$old"*}$new${source#*"$old"}" >"$work/mutant.c"
    mv "$object" "$work/sound.o"
    compile "$file" "$work/mutant.c"
    simulate "$most_images" || status=$?
    mv "$work/sound.o" "$object"
    if ((status == broken_promise)); then
        echo "caught  $name, by seed $(sed -n 's/^Replay.*--seed \([0-9]*\).*/\1/p' "$work/log"):" \
            "$(sed -n 's/^FAILED: //p' "$work/log")"
    else
        echo "MISSED  $name"
        cat "$work/log"
        failures=$((failures + 1))
    fi
}

rare_fault() {
    pattern=$rare_pattern fault "$@"
}

compile_part
tried=0
failures=0
# shellcheck source=tests/power/mutations.sh
source "$here/mutations.sh"
echo "$tried faults tried, $failures failures"
((tried > 0 && failures == 0))
