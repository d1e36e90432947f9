# shellcheck shell=bash
# Shared by the tests of installing. CMake gives them BUILD, VERSION and CC.
here=$(realpath "$(dirname "$0")")
project=$here/../..
# shellcheck source=tests/cli_support.sh
source "$here/../cli_support.sh"

needs() {
    local program
    for program; do
        if ! command -v "$program" >/dev/null; then
            echo "SKIPPED: $program is not installed; scripts/test installs it." >&2
            exit 77
        fi
    done
}

quietly() {
    "$@" >"$scratch/log" 2>&1 || fail "'$*' failed: $(<"$scratch/log")"
}

# same FOUND EXPECTED
same() {
    diff <(echo "$1") <(echo "$2") >&2 || fail "line ${BASH_LINENO[0]}: found <, expected >"
}

# The consumer is examples/kv.c, copied out of the checkout.
copy_consumer() {
    cp -r "$here/consumer" .
    cp "$project/examples/kv.c" consumer/consumer.c
}

# consumer_works PROGRAM static|shared
consumer_works() {
    local linked=static
    if [[ $(readelf --dynamic "$1") == *"[libtagkv.so.${VERSION%.*}]"* ]]; then
        linked=shared
    fi
    same "$linked" "$2"
    rm -f store
    "$1" store >consumed
    run 0 get store heron
    printed 'a wading bird'
    erased songbird
}

# builds_with_cmake [OPTION...]
builds_with_cmake() {
    copy_consumer
    quietly cmake -S consumer -B build "$@"
    quietly cmake --build build
    consumer_works build/static static
    consumer_works build/shared shared
}
