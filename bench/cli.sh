#!/usr/bin/env bash
# Times the tagkv command, from one get to a load of LINES lines. See docs/benchmarks.md.
set -euo pipefail
export LC_ALL=C

usage='Usage: bench/cli.sh [--json] BIN_DIR [LINES]
Times BIN_DIR/tagkv on a store of LINES pairs (10000000), made under the current directory.
With --json, prints an object for each row, as tags-bench does.'

if [[ ${1:-} == --help ]]; then
    echo "$usage"
    exit 0
fi
json=0
if [[ ${1:-} == --json ]]; then
    json=1
    shift
fi
lines=${2:-10000000}
if (($# < 1 || $# > 2)) || [[ ! -x $1/tagkv || ! $lines =~ ^[1-9][0-9]*$ ]]; then
    echo "$usage" >&2
    exit 2
fi

tagkv=$1/tagkv
readonly long_runs=3 short_runs=101
work=$(mktemp -d tags-bench.XXXXXX)
trap 'rm -rf "$work"' EXIT
store=$work/store

# expect WHAT ACTUAL EXPECTED
expect() {
    if [[ $2 != "$3" ]]; then
        echo "cli.sh: $1 gave '$2', not '$3'" >&2
        exit 2
    fi
}

# measure NAME RUNS PREPARE COMMAND: times `COMMAND RUN` after an untimed `PREPARE RUN`.
# Run 0 is a warm-up. Prints the median and the range.
measure() {
    local name=$1 runs=$2 prepare=$3 command=$4 run start times=()
    for ((run = 0; run <= runs; run++)); do
        "$prepare" "$run"
        start=${EPOCHREALTIME/./}
        "$command" "$run" >/dev/null
        times[run]=$((${EPOCHREALTIME/./} - start))
    done
    printf '%s\n' "${times[@]:1}" | sort -n | awk -v name="$name" -v json="$json" -v lines="$lines" '
        { ms[NR] = $1 / 1000 }
        END {
            form = "%-22s %10.2f %10.2f %10.2f\n"
            if (json)
                form = "{\"suite\":\"cli\",\"workload\":\"%s\",\"engine\":\"tagkv\"," \
                    "\"records\":" lines ",\"runs\":" NR ",\"value\":%.3f," \
                    "\"value_min\":%.3f,\"value_max\":%.3f,\"unit\":\"ms\"}\n"
            printf form, name, ms[(NR + 1) / 2], ms[1], ms[NR]
        }'
}

remove_store() {
    rm -f "$store"
    sync -f "$work"
}

pick_key() {
    printf -v key '%016d' $(($1 * 2654435761 % lines))
}

run_nothing() { /bin/true; }
run_load() { "$tagkv" load "$store" "$work/input"; }
run_get() { "$tagkv" get "$store" "$key"; }
run_put() { "$tagkv" put "$store" "new-$1" "value-$1"; }
run_del() { "$tagkv" del "$store" "new-$1"; }
run_stats() { "$tagkv" stats "$store"; }
run_list() { "$tagkv" list "$store"; }
run_dump() { "$tagkv" dump "$store"; }
run_read() { cat "$store"; }
run_write() { dd if="$store" of="$work/copy" bs=4M conv=fsync status=none; }
run_check() { "$tagkv" check "$store"; }
run_backup() { "$tagkv" backup "$store" "$work/copy"; }
run_salvage() { "$tagkv" salvage "$store" "$work/copy"; }
run_compact() { "$tagkv" compact "$work/copy"; }

warm() {
    rm -f "$work/copy"
    sync -f "$work"
}

# Drops the store, and nothing else, from the page cache.
cold() {
    warm
    dd if="$store" iflag=nocache count=0 status=none
}

copy_store() {
    warm
    run_write
}

awk -v lines="$lines" 'BEGIN {
    for (i = 0; i < lines; i++)
        printf "{\"key\":\"%016d\",\"value\":\"%0100d\"}\n", i, i
}' >"$work/input"

((json)) || printf '%-22s %10s %10s %10s\n' command 'median ms' least most
measure load "$long_runs" remove_store run_load
expect get "$("$tagkv" get "$store" "$(printf '%016d' $((lines - 1)))")" \
    "$(printf '%0100d' $((lines - 1)))"
measure true "$short_runs" : run_nothing
measure get "$short_runs" pick_key run_get
measure put "$short_runs" : run_put
measure del "$short_runs" : run_del
measure stats "$short_runs" : run_stats
measure list "$long_runs" : run_list
measure dump "$long_runs" : run_dump
expect list "$("$tagkv" list "$store" | wc -l)" "$lines"
expect dump "$("$tagkv" dump "$store" | wc -l)" "$lines"
for cache in warm cold; do
    measure "cat-$cache" "$long_runs" "$cache" run_read
    measure "check-$cache" "$long_runs" "$cache" run_check
    measure "dd-$cache" "$long_runs" "$cache" run_write
    measure "backup-$cache" "$long_runs" "$cache" run_backup
    measure "salvage-$cache" "$long_runs" "$cache" run_salvage
done
expect salvage "$("$tagkv" list "$work/copy" | wc -l)" "$lines"
awk -v lines="$lines" 'BEGIN {
    print "begin"
    for (i = 0; i < lines; i++)
        if (i % 10 != 0) printf "del %016d\n", i
    print "commit"
}' | "$tagkv" shell "$store" >/dev/null
measure compact "$long_runs" copy_store run_compact
expect compact "$("$tagkv" list "$work/copy" | wc -l)" "$(((lines + 9) / 10))"
