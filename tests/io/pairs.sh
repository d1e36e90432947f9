# shellcheck shell=bash
# Shared by the tests of data in and out.
# shellcheck source=tests/cli_support.sh
source "$(dirname "${BASH_SOURCE[0]}")/../cli_support.sh"

# contents STORE [OPTION...]: its pairs, in a form that can be compared.
contents() {
    "$tagkv" dump "$@" | sort
}

same_contents() {
    cmp <(contents "$1") <(contents "$2") || fail "$1 and $2 differ"
}

value_is() {
    run 0 get store -- "$1"
    cmp -s out <(printf %s "$2") || fail "'$1' is '$(<out)', not '$2'"
}

# rejects FILE TEXT MESSAGE [OPTION...]: TEXT, with printf's escapes, is refused and makes no store.
rejects() {
    printf %b "$2" >"$1"
    run 2 load refused "$1" "${@:4}"
    said "$3"
    [[ ! -e refused ]] || fail "a failed load left a store"
}

# Fills `store` with pairs that a format could mistake for its own syntax. None has an empty key.
load_awkward_pairs() {
    local text byte
    for text in '=1+1' '+1' '-1' '@A1' ' =1' '  -2' '\t1' '\r1' '\n=1' '＝1' '\u00a0=1' "'" "'=1" \
        "'tis" 'base64:YQ==' '\"' '\"a\",b' 'a,=1' 'a;=1' 'a\t=1' 'a\n@b' 'a\r\nb' 'a\rb' ' ' \
        ' padded ' '\ufeffmarked' 'sep=;' 'key' 'value' '\\00' '\u0000' '\u001b[2J' '\u009b' 'é😀' \
        'DATA=END'; do
        printf '{"key":"%s","value":"%s"}\n{"key":"of %s","value":""}\n' "$text" "$text" "$text"
    done >awkward.jsonl
    run 0 load store awkward.jsonl
    for ((byte = 0; byte < 256; byte++)); do
        printf '0x%02X80 ==> 0xF8%02X\n' "$byte" "$byte"
    done >bytes.ldb
    echo 'Keys in range: 256' >>bytes.ldb
    run 0 load store bytes.ldb
    run 0 put store long < <(seq 100000)
}
