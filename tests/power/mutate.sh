#!/bin/bash
# Shows that the simulator can fail. Each fault in mutations.sh is put into a copy of one source
# file, and the simulator, linked to that, must find a broken promise.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
library=$here/../../libtags

if (($# < 1 || $# > 2)) || [[ ! -f $1/tests/power/link-graph ]]; then
    cat >&2 <<'END'
Usage: tests/power/mutate.sh BUILD_FOLDER [--quick | PATTERN]

Tries every fault, or all but the rare ones, or those whose names match a regular expression.
BUILD_FOLDER must hold a built test_power and test_power_keys, without sanitizers.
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
mkdir "$work/objects"

# A budget this small has checkpoints drop frames even in a small store.
flags=(-std=c11 -O1 -w -fno-strict-aliasing -D_GNU_SOURCE '-DSCRATCH_BUDGET=(64 * KIB)'
    -I "$library/include" -I "$library/src")

object_of() {
    echo "$work/objects/${1//\//-}.o"
}

# simulate IMAGES OBJECT...: runs $workload, which mutations.sh may change.
simulate() {
    "${CC:-cc}" -o "$work/simulator" "${@:2}" "@$link_arguments$workload" || exit
    "$work/simulator" --images "$1" >/dev/null 2>"$work/log"
}

# fault NAME FILE OLD NEW: OLD must occur exactly once in FILE, whether the fault is tried or not.
fault() {
    local name=$1 file=$2 old=$3 new=$4 source object status=0 objects=()
    source=$(<"$library/src/$file")
    if [[ $source != *"$old"* || ${source#*"$old"} == *"$old"* ]]; then
        echo "STALE   $name: its text does not occur exactly once in $file"
        failures=$((failures + 1))
        return
    fi
    if [[ ! $name =~ $pattern ]]; then
        return
    fi
    tried=$((tried + 1))
    printf '%s\n' "${source%%"$old"*}$new${source#*"$old"}" >"$work/mutant.c"
    "${CC:-cc}" "${flags[@]}" -c "$work/mutant.c" -o "$work/mutant.o"
    for object in "$work"/objects/*.o; do
        [[ $object == "$(object_of "$file")" ]] || objects+=("$object")
    done
    simulate "$most_images" "$work/mutant.o" "${objects[@]}" || status=$?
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

for source in "$library"/src/*/*.c; do
    "${CC:-cc}" "${flags[@]}" -c "$source" -o "$(object_of "${source#"$library/src/"}")"
done

# Without a fault the same build must pass, or a failure would prove nothing.
for workload in keys graph; do
    simulate 500 "$work"/objects/*.o || {
        status=$?
        cat "$work/log"
        exit $((status == skipped ? skipped : 1))
    }
done

tried=0
failures=0
# shellcheck source=tests/power/mutations.sh
source "$here/mutations.sh"
echo "$tried faults tried, $failures failures"
((tried > 0 && failures == 0))
