#!/usr/bin/env bash
# What `load --key` promises of JSON Lines. Usage: test_documents.sh PATH_TO_TAGKV [TEST...]
# The tests are found by name, so shellcheck cannot see that they are called.
# shellcheck disable=SC2317
# shellcheck source=tests/io/pairs.sh
source "$(dirname "$0")/pairs.sh"

test_line_is_stored_as_written() {
    local line='{ "a": {"id": 0}, "ID" : 1.50, "n": 12345678901234567890123, "s": "\ud800" }'
    printf '\xef\xbb\xbf%s\r\n\n%s' "$line" '{"Id":"no","id":"\u00e9\u0041"}' >lines
    run 0 load store lines --key id
    value_is 1.50 "$line"
    value_is éA '{"Id":"no","id":"\u00e9\u0041"}'
    has_keys 2
}

test_value_is_a_string_or_json_as_written() {
    printf '%s\n' '{"v":"a\nb","id":1}' '{"id":2, "v" : [1.0, {"v":null}] }' '{"id":3,"v":-1e3}' \
        '{"id":4,"v":null}' '{"id":1,"v":"a\tb"}' >lines
    run 0 load store lines --key id --value v
    said '1 repeated key;'
    value_is 1 $'a\tb'
    value_is 2 '[1.0, {"v":null}]'
    value_is 3 -1e3
    value_is 4 null
}

test_line_without_one_good_key_is_refused() {
    local first='{"id":1}\n'
    rejects l "$first"'{"a":{"id":2},"b":3}' \
        "line 2: no field 'id' at the top level; the fields are: 'a', 'b'" --key id
    rejects l "$first"'{"id":null}' "line 2: 'id' is null" --key id
    rejects l "$first"'{"id":true}' "line 2: 'id' is true or false" --key id
    rejects l "$first"'{"id":[1]}' "line 2: 'id' is an array" --key id
    rejects l "$first"'{"id":{"id":1}}' "line 2: 'id' is an object" --key id
    rejects l "$first"'{"id":1,"id":2}' 'line 2: more than one field' --key id
    rejects l "$first"'{"id":"\\ud800"}' 'line 2: \ud800 is a lone surrogate' --key id
    rejects l "$first"'[{"id":2}]' 'line 2: expected an object' --key id
    rejects l "$first"'{"id":2,\n"a":1}' 'line 2: incomplete' --key id
    rejects l "$first"'{"id":2}{"id":3}' 'line 2: text follows' --key id
    rejects l "$first"'{"id":2,"a":NaN}' 'line 2: not JSON' --key id
    rejects l "$first"'{"id":2,"a":"\xe9"}' 'line 2: byte 14 (0xe9) is not UTF-8' --key id
}

# nested DEPTH
nested() {
    local spaces
    printf -v spaces "%$(($1 - 1))s" ''
    echo "{\"id\":1,\"a\":${spaces// /[}${spaces// /]}}"
}

test_nesting_has_a_limit() {
    run 0 load store - --key id < <(nested 1000)
    rejects l "$(nested 1001)" 'nested deeper than the limit of 1000' --key id
}

run_tests "$@"
