#!/usr/bin/env bash
# What the tagkv command promises. Usage: test_cli.sh PATH_TO_TAGKV [TEST...]
# The tests are found by name, so shellcheck cannot see that they are called.
# shellcheck disable=SC2317
# shellcheck source=tests/cli_support.sh
source "$(dirname "$0")/cli_support.sh"

offset_of() {
    grep -aboP -m1 -- "$1" store | cut -d: -f1
}

# spoil OFFSET
spoil() {
    printf '\377\376' | dd of=store bs=1 seek="$1" conv=notrunc status=none
}

# refused LINE CAUSE: a load whose second line is LINE names it, and makes no store.
refused() {
    printf '{"key":"a","value":"b"}\n%s\n{"key":"c","value":"d"}\n' "$1" >lines
    run 2 load store lines
    said 'line 2:'
    said "$2"
    [[ ! -e store ]] || fail "a failed load left a store"
}

# Starts a load that holds the store open until descriptor 3 is closed, and sets `loader`.
start_stalled_load() {
    mkfifo fifo
    "$tagkv" load store fifo 2>loader.err &
    loader=$!
    exec 3>fifo
    # More than a pipe and a read can hold, so this returns only once the store is open.
    pairs 50000 SECRET >&3
}

test_get_prints_the_exact_bytes() {
    run 0 put store key value
    run 0 get store key
    printed value
    head -c 3000000 /dev/urandom >random
    run 0 put store large <random
    run 0 get store large
    cmp out random
    "$tagkv" get store large | cmp - random
    run 0 put store '' </dev/null
    run 0 get store ''
    printed ''
}

test_missing_key_exits_1_and_spares_no_other() {
    run 0 put store a 1
    run 1 get store $'\e[2J'
    said '\x1b[2J'
    run 1 del store absent a
    said absent
    has_keys 0
}

test_list_sorts_by_bytes_within_bounds() {
    for key in b é ab '' a B c; do
        run 0 put store "$key" value
    done
    run 0 list store --sorted
    printed '\nB\na\nab\nb\nc\né\n'
    run 0 list store --prefix a --reverse
    printed 'ab\na\n'
    run 0 list store --from ab --to c -0
    printed 'ab\0b\0'
    run 0 list store --reverse --limit 2
    printed 'é\nc\n'
    run 0 list store --limit 0
    printed ''
    run 2 list store --limit -1
    said 'whole number'
    run 2 list store --from c --to a
    said 'lower bound'
    run 0 check store
}

test_sorted_list_leaves_an_index_only_if_it_can_write() {
    run 0 load store <(pairs 300 key)
    cp store before
    run 0 list store
    cmp store before
    local unprivileged=()
    if ((EUID == 0)); then
        unprivileged=(setpriv --bounding-set=-dac_override)
    fi
    chmod 400 store
    "${unprivileged[@]}" "$tagkv" list store --prefix key10 --limit 2 >out
    printed 'key10\nkey100\n'
    cmp store before
    chmod 600 store
    run 0 list store --limit 1
    cmp -s store before && fail "no index was left"
    cp store before
    run 0 list store --limit 1
    cmp store before
}

test_sorted_list_carries_on_across_openings() {
    local stem
    stem=$(printf %060000d 0)
    run 0 load store <(pairs 300 "$stem" | sed 's/"value":".*"/"value":""/')
    seq 300 | sort >expected
    "$tagkv" list store --sorted | cut -c60001- | cmp - expected
    "$tagkv" list store --reverse --limit 290 | cut -c60001- | cmp - <(tac expected | head -290)
    "$tagkv" list store --sorted | xargs -s 1000000 "$tagkv" del store
    has_keys 0
}

test_del_erases_a_range() {
    run 0 load store <(pairs 300 secret; pairs 5 public)
    run 2 del store --prefix ''
    run 2 del store public1 --prefix secret
    has_keys 305
    run 0 del store --prefix secret
    said 'deleted 300 keys'
    erased secret
    run 0 del store --from public2 --to public5
    run 0 list store --sorted
    printed 'public1\npublic5\n'
}

test_an_option_with_two_values_is_refused_unless_it_can_use_both() {
    run 0 put store a1 value --purpose ads --purpose billing
    run 0 put store b1 value --ttl 1d --ttl 1d --wait 1 --wait 2
    run 2 del store --prefix a --prefix b
    said 'only one --prefix'
    run 0 ns create store other
    run 2 erase store --purpose ads --ns other --ns default
    said 'only one --ns'
    has_keys 2
}

test_options_are_written_in_full() {
    run 0 put store key value --ns=default
    run 2 del store --pre=k
    said "unknown option '--pre'; for --prefix, write it in full"
    run 2 erase store --purpose ads --all
    said 'for --all-namespaces'
    run 2 list store --sorted=no
    said '--sorted takes no value'
    has_keys 1
}

test_the_action_of_audit_goes_before_or_after_the_store() {
    run 0 init verify --audit strict
    run 0 put verify wren value
    run 0 audit verify show --action write
    grep -q wren out
    mv verify store
    run 0 audit show store --action write
    grep -q wren out
    run 0 audit verify store
    grep -q sound out
}

test_a_printed_secret_makes_its_file_private() {
    umask 022
    run 0 init store
    [[ $(stat -c %a out) == 644 ]] || fail "init changed the mode of its output"
    run 0 secret store clerk
    [[ -s out && $(stat -c %a out) == 600 ]] || fail "the secret has mode $(stat -c %a out)"
}

test_usage() {
    for command in put get del list load dump stats init check compact backup salvage; do
        run 0 "$command" --help
        grep -q "^Usage: tagkv $command" out
        run 2 "$command"
    done
    run 0 --help
    run 2
    run 2 unknown store
    run 2 put store key value extra
    run 2 put store key -5
    said 'put -- before it'
    run 2 del store key -h
    said 'put -- before a key'
    run 2 get store key --json
    run 2 get store key --wait soon
    run 0 put store -- -key -5
    POSIXLY_CORRECT=1 run 0 list store -0
    printed '-key\0'
}

test_only_adding_data_creates_a_store() {
    run 2 get store key
    run 2 del store key
    run 2 list store
    run 2 dump store
    run 2 stats store
    run 2 load store absent
    run 2 put store "$(printf %65536s '')" value
    [[ ! -e store ]] || fail "a store was created"
    run 0 put store "$(printf %65535s '')" value
    [[ $(stat -c %a store) == 600 ]] || fail "wrong mode"
}

test_other_files_are_never_touched() {
    seq 10000 >store
    run 2 put store key value
    run 2 del store key
    run 2 load store - < <(pairs 1 key)
    seq 10000 | cmp - store
}

test_dump_prints_what_load_read() {
    cat >lines <<'END'
{"key":"","value":""}
{"key":"a\u0000\n\"\\ud800","value":"é😀"}
{"key":"binary","value_base64":"/wD+gA=="}
{"key_base64":"/w==","value_base64":"//4="}
END
    run 0 load store lines
    run 0 dump store
    sort out | cmp - lines
}

test_load_accepts_other_spellings() {
    printf '\xef\xbb\xbf{"key":"a","value":"old"}\r\n\r\n \n%s' \
        ' { "value" : "\ud83d\ude00\u00e9", "key_base64" : "YQ==" } ' >lines
    run 0 load store - <lines
    run 0 get store a
    printed '😀é'
}

test_load_names_a_bad_line_and_its_cause() {
    refused 'key,value' 'not JSON'
    refused '["a","b"]' 'expected an object'
    refused '{"key":"a",' 'incomplete'
    refused '{"key":"a","value":"b"} 1' 'text follows'
    refused '{"key":"a","value":"b"}{"key":"a","value":"b"}' 'text follows'
    refused '{"key":"a"}' '"value" (or "value_base64") is missing'
    refused '{"value":"a"}' '"key" (or "key_base64") is missing'
    refused '{"key":"a","key":"b","value":"c"}' 'twice'
    refused '{"key":"a","key_base64":"YQ==","value":"c"}' 'not both'
    refused '{"key":"a","value":"b","ttl":"1"}' 'unknown field "ttl"'
    for value in 1 null true '[]' '{}'; do
        refused "{\"key\":\"a\",\"value\":$value}" '"value" must be a string'
    done
    for text in '\ud800' '\uDC00' '\ud800\u0041' '\ud800x\udc00'; do
        refused "{\"key\":\"$text\",\"value\":\"\"}" 'lone surrogate'
    done
    for text in $'\xff' $'\xc0\x80' $'\xed\xa0\x80'; do
        refused "{\"key\":\"$text\",\"value\":\"\"}" 'not UTF-8'
    done
    for text in YQ YR== Y=== ==== YQ=a YQ==YQ== '    YQ==' 'YWJj    ' 'YWJj----' _w==; do
        refused "{\"key\":\"a\",\"value_base64\":\"$text\"}" 'not base64'
    done
    refused "{\"key\":\"$(printf %65536s '')\",\"value\":\"\"}" 'limit of 65535'
}

test_failed_load_changes_nothing_and_leaves_no_bytes() {
    { pairs 50000 SECRET && echo bad; } >lines
    run 2 load store lines
    [[ ! -e store ]] || fail "a failed load left a store"
    run 0 put store kept value
    run 2 load store lines
    said 'line 50001'
    has_keys 1
    erased SECRET
}

test_interrupted_load_leaves_no_bytes() {
    run 0 put store kept value
    start_stalled_load
    kill -TERM "$loader"
    exec 3>&-
    wait "$loader" 2>/dev/null && fail "the load succeeded"
    erased SECRET
    has_keys 1
}

test_busy_store_names_its_holder() {
    start_stalled_load
    run 2 get store key --wait 0.1
    said "$loader"
    exec 3>&-
    wait "$loader"
    has_keys 50000
}

test_del_and_overwrite_leave_no_bytes() {
    run 0 put store SECRET-key SECRET-value
    run 0 put store kept SECRET-old
    grep -qa SECRET-value store
    run 0 del store SECRET-key
    run 0 put store kept new
    erased SECRET
}

test_forty_puts_at_once_all_succeed() {
    seq 40 | xargs -P 40 -I {} "$tagkv" put store key{} {}
    has_keys 40
}

test_list_feeds_del_at_any_size() {
    # 20 MB of keys, which is more than list gathers in one opening of the store.
    pairs 20000 "$(printf %01000d 0)" | "$tagkv" load store -
    "$tagkv" list store | xargs "$tagkv" del store
    has_keys 0
    "$tagkv" list store | xargs "$tagkv" del store
}

test_small_store_can_be_rewritten_through_a_pipe() {
    pairs 5000 old | "$tagkv" load store -
    "$tagkv" dump store | sed s/old/new/ | "$tagkv" load store -
    has_keys 10000
}

test_list_leaves_out_ambiguous_keys() {
    run 0 put store $'two\nlines' value
    run 2 list store
    printed ''
    said 'list -0'
    run 0 load store - <<<'{"key":"a\u0000b","value":""}'
    run 2 list store -0
    printed 'two\nlines\0'
    said 'tagkv dump'
}

test_namespaces_keep_their_keys_apart() {
    run 0 ns create store acme
    run 0 put store key ours
    run 0 put store --ns acme key theirs
    pairs 3 k | run 0 load store - --ns acme
    run 0 get store key --ns acme
    printed theirs
    run 0 del store --ns acme key k1 k2
    run 0 list store --ns acme
    printed 'k3\n'
    run 0 get store key --ns default
    printed ours
    run 0 stats store --ns acme --json
    printed '{"keys":1,"bytes":3,"max_keys":null,"max_bytes":null,"secure":true}\n'
    has_keys 2
    run 2 dump store
    printed ''
    said 'has 2 namespaces'
    run 0 dump store --ns acme
    printed '{"key":"k3","value":"k"}\n'
    run 2 compact store --ns acme
    said '--ns is not an option of compact'
}

test_mistyped_namespace_creates_nothing() {
    run 2 put store --ns acme key value
    run 2 ns create store ''
    said '1 to 255 bytes'
    [[ ! -e store ]] || fail "a store was made"
    run 0 ns create store acme
    run 2 ns create store acme
    said 'already exists'
    for words in 'put store k v --ns' 'get store k --ns' 'ns destroy store' 'ns set --secure no store'; do
        read -ra command <<<"$words"
        run 2 "${command[@]}" acne
        said "no such namespace: 'acne'"
    done
    run 2 ns make store acne
    run 2 ns destroy store default
    run 0 ns list store
    printed 'acme\t0\t0\tnone\tnone\tyes\ndefault\t0\t0\tnone\tnone\tyes\n'
}

test_quotas_are_set_one_by_one_and_enforced() {
    run 0 ns create store acme --max-keys 2 --max-bytes 1K
    pairs 3 k | run 2 load store - --ns acme
    said 'quota of 2 keys'
    run 0 ns set store acme --max-keys 3k --secure no
    run 0 ns list store
    printed 'acme\t0\t0\t3000\t1024\tno\ndefault\t0\t0\tnone\tnone\tyes\n'
    for size in 0 -1 1.5G 1X 1KiBs '' 99999999T 18446744073709551616; do
        run 2 ns set store acme --max-bytes "$size"
        said '--max-bytes takes'
    done
    run 0 ns set store acme --max-keys none --max-bytes 2MB
    run 0 stats store --ns acme --json
    printed '{"keys":0,"bytes":0,"max_keys":null,"max_bytes":2000000,"secure":false}\n'
}

test_load_that_outgrows_a_quota_says_that_it_kept_nothing() {
    run 0 ns create store acme --max-keys 2000
    pairs 2100 SECRET >input
    run 2 load store input --ns acme
    said 'after its first 1024 pairs'
    said 'nothing was loaded'
    has_keys 0
    erased SECRET
}

test_destroyed_namespace_is_erased() {
    run 0 ns create store TENANT-NAME
    pairs 2000 TENANT-PAIR | run 0 load store - --ns TENANT-NAME
    run 0 ns destroy store TENANT-NAME
    erased TENANT-
    run 0 dump store
}

test_names_of_namespaces_cannot_forge_a_listing() {
    run 0 ns create store $'a\t"\n\e[2J'
    run 0 ns create store $'\377'
    run 0 ns list store
    cut -f1 out | cmp - <(printf '%s\n' 'a\x09"\x0a\x1b[2J' default '\xff') || fail "$(<out)"
    run 0 ns list store --json
    cut -d, -f1 out | cmp - <(printf '%s\n' '{"name":"a\t\"\n\u001B[2J"' '{"name":"default"' \
        '{"name_base64":"/w=="') || fail "$(<out)"
}

test_conditional_put_changes_nothing_unless_it_holds() {
    run 2 put store key one --if-value ''
    [[ ! -e store ]] || fail "a store was made"
    run 0 put store key one --if-absent
    run 1 put store key two --if-absent
    run 1 put store key two --if-value on
    said 'another value'
    run 1 put store other two --if-value ''
    run 2 put store key two --if-value one --if-absent
    printf three | run 0 put store key --if-value one
    run 0 dump store
    printed '{"key":"key","value":"three"}\n'
}

test_terminal_gets_no_control_characters() {
    run 0 put store $'key\e[2J' $'value\e[2J\xc2\x9b\x7f'
    export TAGKV=$tagkv
    # The variables are for the shell that script starts.
    # shellcheck disable=SC2016
    SHELL=/bin/sh script -qec '"$TAGKV" list store; "$TAGKV" dump store;
        "$TAGKV" get store "$("$TAGKV" list store)"' /dev/null >out </dev/null
    grep -qF 'key\x1b[2J' out
    grep -qF 'value\x1b[2J\xc2\x9b\x7f' out
    grep -qF 'value\u001B[2J\u009B\u007F' out
}

test_failed_output_is_an_error() {
    run 0 put store key value
    for command in 'get store key' 'list store' 'dump store' 'stats store' --help; do
        local status=0
        read -ra words <<<"$command"
        "$tagkv" "${words[@]}" >/dev/full 2>err || status=$?
        [[ $status == 2 ]] || fail "$command exited $status"
        said 'standard output'
    done
}

test_closed_streams_do_not_harm_the_store() {
    run 0 put store key value
    "$tagkv" del store absent <&- >&- 2>&- && fail "deleted a missing key"
    run 2 put store key <&-
    run 0 get store key
    printed value
}

test_file_size_limit_is_an_error() {
    run 0 put store key value
    local limit=$(($(stat -c %s store) / 1024 + 1024))
    (
        ulimit -f "$limit"
        run 2 put store large < <(head -c "$((limit * 2))K" /dev/zero)
    )
    has_keys 1
}

test_init_makes_an_empty_store_and_replaces_nothing() {
    run 0 init store
    has_keys 0
    run 0 check store
    run 0 put store key value
    run 2 init store
    said exists
    has_keys 1
}

test_check_says_where_the_damage_is_and_changes_nothing() {
    pairs 2000 key | "$tagkv" load store -
    run 0 put store marked MARK
    run 0 check store
    printed 'sound\n'
    local at
    at=$(offset_of markedMARK)
    spoil "$at"
    cp store before
    run 1 check store
    printed "byte $((at - 12)): a node fails its checksum\n"
    said 'tagkv salvage'
    cmp store before
    run 2 get store marked
    said salvage
    truncate -s 300K store
    run 1 check store
    grep -q 'cut short' out
    run 2 check absent
}

test_compact_gives_space_back_and_keeps_the_rest() {
    pairs 10000 "$(printf %0400d 0)" >lines
    run 0 load store lines
    "$tagkv" list store | grep -v '0$' | xargs "$tagkv" del store
    grep '0","value' lines | sort >kept
    local before
    before=$(stat -c %s store)
    run 0 compact store
    (($(stat -c %s store) * 3 < before)) || fail "$before bytes became $(stat -c %s store)"
    run 0 check store
    "$tagkv" dump store | sort | cmp - kept
    run 2 compact absent
}

# same_pairs STORE FILE
same_pairs() {
    run 0 check "$1"
    "$tagkv" dump "$1" | sort | cmp - <(sort "$2")
}

test_backup_replaces_a_file_only_by_force() {
    pairs 2000 key >lines
    run 0 load store lines
    run 0 backup store copy
    same_pairs copy lines
    run 0 put store SECRET value
    run 2 backup store copy
    said --force
    same_pairs copy lines
    run 2 backup store ./store --force
    said 'the store itself'
    run 0 backup store copy --force
    run 0 get copy SECRET
    run 2 backup absent other
    [[ ! -e other ]] || fail "a failed backup left a file"
}

test_salvage_exits_1_and_says_what_is_lost() {
    pairs 2000 key >lines
    run 0 load store lines
    run 0 salvage store whole
    printed 'nothing was lost\n'
    same_pairs whole lines
    run 0 put store $'large\e[2J' "MARK$(printf %9000s '')"
    spoil "$(offset_of MARK)"
    cp store before
    run 2 backup store copy
    said salvage
    run 1 salvage store copy
    grep -qF "lost 'large\x1b[2J'" out
    cmp store before
    same_pairs copy lines
    run 2 salvage store copy
    run 2 salvage store store --force
    run 2 salvage lines other
}

# The edge to the namespace, the name of the keys' type, and the page of the s-nodes' lines.
test_salvage_puts_pairs_back_in_the_namespace() {
    pairs 2000 pair >lines
    run 0 load store lines
    cp store sound
    local key='key\x01\x00\x00'
    for places in default "$key" "default $key" "default $key registry"; do
        cp sound store
        for place in $places; do
            if [[ $place == registry ]]; then
                dd if=/dev/zero of=store bs=4096 seek=6 count=1 conv=notrunc status=none
            else
                spoil "$(offset_of "$place")"
            fi
        done
        run 1 salvage store copy --force
        same_pairs copy lines
    done
}

run_tests "$@"
