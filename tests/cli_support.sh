# shellcheck shell=bash
# Shared by the tests of the tagkv command, which take PATH_TO_TAGKV [TEST...].
set -uo pipefail
export LC_ALL=C

tagkv=$(realpath "${1:?usage: $0 PATH_TO_TAGKV [TEST...]}")
shift
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
    echo "    $*" >&2
    exit 1
}

# run STATUS ARGUMENT...: runs tagkv into the files `out` and `err`, and checks how it exits.
run() {
    local expected=$1 status=0
    shift
    "$tagkv" "$@" >out 2>err || status=$?
    [[ $status == "$expected" ]] || fail "tagkv ${1-} exited $status, not $expected: $(<err)"
}

printed() {
    cmp -s out <(printf %b "$1") || fail "printed '$(<out)', not '$1'"
}

said() {
    grep -qF -- "$1" err || fail "said '$(<err)', not '$1'"
}

erased() {
    if grep -qaF -- "$1" store; then
        fail "the store still holds '$1'"
    fi
}

has_keys() {
    run 0 stats store --json
    grep -qF "\"keys\":$1," out || fail "expected $1 keys: $(<out)"
}

# pairs COUNT PREFIX
pairs() {
    seq -f "{\"key\":\"$2%.0f\",\"value\":\"$2\"}" "$1"
}

# run_tests [TEST...]: those, or every function named test_*, each in a folder of its own.
run_tests() {
    if (($# == 0)); then
        mapfile -t names < <(compgen -A function test_)
        set -- "${names[@]}"
    fi
    local name status result=0
    for name; do
        mkdir "$scratch/$name"
        # Not run as a condition, which would turn off `set -e` inside it.
        (
            set -e
            cd "$scratch/$name"
            "$name"
        )
        status=$?
        rm -rf "${scratch:?}/$name"
        if ((status == 0)); then
            echo "ok     $name"
        else
            echo "FAILED $name"
            result=1
        fi
    done
    exit "$result"
}
