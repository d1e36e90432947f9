# shellcheck shell=bash
# Shared by the tests of the commands for personal data.
# shellcheck source=tests/cli_support.sh
source "$(dirname "${BASH_SOURCE[0]}")/../cli_support.sh"

export TAGS_PASSPHRASE_COST=8

# people [OPTION...]: gives `store` two records of ann-id's, one of bob-id's, and a plain pair.
people() {
    run 0 load store - "$@" <<'END'
{"key":"ann-mail","value":"ann@example.org","subject":"ann-id","purposes":["billing","ads"]}
{"key":"ann-card","value":"4111-ann","subject":"ann-id","purposes":["billing"],"expires":"2999-01-01"}
{"key":"bob-mail","value":"bob@example.org","subject":"bob-id","purposes":["billing","ads"]}
{"key":"motto","value":"plain"}
END
}

# Makes an encrypted `store`, which "${secret[@]}" opens.
secret=(--passphrase-file phrase)
encrypted_store() {
    echo 'a long enough phrase' >phrase
    run 0 init store "${secret[@]}" "$@"
}

# lists 'LINE...' ARGUMENT...: the command prints these lines, in any order.
lists() {
    local expected=$1 found
    shift
    run 0 "$@"
    found=$(sort out | paste -sd ' ')
    [[ $found == "$expected" ]] || fail "tagkv $* listed '$found', not '$expected'"
}

# shows TEXT: the latest command printed it.
shows() {
    grep -qF -- "$1" out || fail "printed '$(<out)', without '$1'"
}

# hides TEXT [FILE]
hides() {
    if grep -qaF -- "$1" "${2-out}"; then
        fail "${2-out} holds '$1'"
    fi
}

# gives FILTER EXPECTED: what jq makes of the latest output, with its results on one line.
gives() {
    local found
    found=$(jq -c "$1" out | paste -sd ' ')
    [[ $found == "$2" ]] || fail "$1 is $found, not $2"
}

# described KEY FILTER EXPECTED [OPTION...]
described() {
    run 0 get store "$1" --json "${@:4}"
    gives "$2" "$3"
}

# refused MESSAGE ARGUMENT...: it exits with 2, says why, and prints nothing.
refused() {
    run 2 "${@:2}"
    said "$1"
    printed ''
}
