#!/usr/bin/env bash
# mdb and ldb, against LMDB's and RocksDB's own tools. Usage: test_peers.sh PATH_TO_TAGKV [TEST...]
# The tests are found by name, so shellcheck cannot see that they are called.
# shellcheck disable=SC2317
# shellcheck source=tests/io/pairs.sh
source "$(dirname "$0")/pairs.sh"

for tool in mdb_dump mdb_load ldb; do
    if ! command -v $tool >/dev/null; then
        echo "SKIPPED: $tool is missing; install lmdb-utils and rocksdb-tools"
        exit 77
    fi
done

# section NAME SETTING ITEM...
section() {
    printf '%s\n' VERSION=3 format=bytevalue ${1:+"database=$1"} type=btree ${2:+"$2"} HEADER=END
    printf ' %s\n' "${@:3}"
    echo DATA=END
}

test_pairs_pass_through_lmdb_unchanged() {
    load_awkward_pairs
    run 0 put store "$(printf %0511d 0)" 'the longest key'
    "$tagkv" dump store --format mdb | mdb_load -n lmdb
    mdb_dump -n lmdb >dump.mdb
    run 0 load back dump.mdb
    same_contents store back
}

test_lmdb_has_room_for_a_large_dump() {
    # Each is just over a page, so together they need twice their size, and more than the minimum.
    seq -f "{\"key\":\"%.0f\",\"value\":\"$(printf %04100d 0)\"}" 18000 | "$tagkv" load store -
    "$tagkv" dump store --format mdb | mdb_load -n lmdb
    mdb_stat -n lmdb | grep -q 'Entries: 18000$'
}

test_key_that_lmdb_cannot_hold_stops_the_dump_before_it_starts() {
    for key in '' "$(printf %0512d 0)"; do
        rm -f store
        run 0 put store fine value
        run 0 put store "$key" value
        run 2 dump store --format mdb
        said 'LMDB takes 1 to 511'
        printed ''
    done
}

test_printable_dump_loads_unless_it_has_a_backslash() {
    section '' '' 206120 7e20 62 '' | mdb_load -n lmdb
    run 0 load store - --format mdb < <(mdb_dump -n lmdb)
    run 0 load printed - --format mdb < <(mdb_dump -n -p lmdb)
    same_contents store printed
    has_keys 2
    for value in 5c 5c5c 5c3431 0a 433a5c64617461; do # the last is C:\data
        section '' '' 63 "$value" | mdb_load -n lmdb
        run 2 load printed - --format mdb < <(mdb_dump -n -p lmdb)
        said 'dump again without -p'
    done
}

test_named_databases_become_namespaces() {
    section birds '' 61 31 | mdb_load -n lmdb
    section trees dupsort=1 61 32 62 33 | mdb_load -n lmdb
    mdb_dump -n -a lmdb >all.mdb
    run 0 load store all.mdb
    run 0 load store all.mdb
    if grep repeated err; then
        fail "keys of different databases count as repeats"
    fi
    run 1 get store a
    run 0 get store a --ns birds
    printed 1
    run 0 get store a --ns trees
    printed 2
    run 2 load store all.mdb --ns default
    said "a second database, 'trees'"
    run 0 load store - --format mdb --ns default < <(mdb_dump -n -s trees lmdb)
    value_is b 3
    run 0 load twice - --format mdb < <(cat all.mdb all.mdb)
    said '3 repeated keys'
}

test_dump_that_left_out_the_data_says_how_to_get_it() {
    section '' '' 61 "$(printf %096d 1)" | mdb_load -n lmdb
    run 2 load store - --format mdb < <(mdb_dump -n -a lmdb)
    said 'leave out -a'
    run 0 load store - --format mdb < <(mdb_dump -n lmdb)
    [[ ! -s err ]] || fail "said $(<err)"
    section birds '' 61 31 | mdb_load -n lmdb
    run 0 load store - --format mdb < <(mdb_dump -n lmdb)
    said "'birds' looks like a named database"
}

test_failed_load_leaves_no_namespace() {
    run 0 put store kept value
    { section SECRET '' 534543524554 31 && section other '' 61 zz; } >bad.mdb
    run 2 load store bad.mdb
    said 'line 15: expected pairs of hexadecimal digits'
    run 2 get store a --ns other
    said 'no such namespace'
    erased SECRET
    run 0 check store
}

test_mdb_that_would_lose_data_is_refused() {
    rejects d.mdb "$(section '' dupsort=1 61 31 61 32)" "line 8: the key 'a' has several values"
    rejects d.mdb "$(section '' '' 61 31 | head -n -1)" 'line 7: cut short'
    rejects d.mdb "$(section '' '' 61)" 'line 6: expected a space and the value'
    rejects d.mdb "$(section '' '' 61 '' 62 '' | sed 's/ $//')" 'line 6: empty'
    rejects d.mdb "$(section '' '' 61 313)" 'line 6: expected pairs'
    rejects d.mdb 'VERSION=4\n' "'VERSION=4' is not supported"
    rejects d.mdb '' '--key is for' --key id
    section '' '' 61 31 | mdb_load -n data.mdb
    run 2 load store data.mdb
    said 'plain text that mdb_dump prints'
    run 2 load store .
    said 'is an LMDB'
}

test_pairs_pass_through_rocksdb_unchanged() {
    load_awkward_pairs
    run 0 put store '' ''
    "$tagkv" dump store --format ldb >ours.ldb
    ldb --db=rocks --create_if_missing load --hex <ours.ldb >said 2>&1
    [[ ! -s said ]] || fail "ldb said: $(<said)"
    ldb --db=rocks dump --hex >theirs.ldb
    cmp <(sort ours.ldb) <(sort theirs.ldb)
    run 0 load back theirs.ldb
    same_contents store back
    run 2 load back rocks
    said 'is a RocksDB'
}

test_ldb_that_is_incomplete_or_not_hex_is_refused() {
    rejects d.ldb '0x61 ==> 0x3132\n0x62 ==> 0x31' 'line 3: cut short'
    rejects d.ldb '0x61 ==> 0x31\nKeys in range: 2\n' 'line 2: counts 2 keys, but 1'
    rejects d.ldb 'a ==> 1\nKeys in range: 1\n' "line 1: expected 0xKEY ==> 0xVALUE"
    rejects d.ldb '0x61 ==> 0x3\nKeys in range: 1\n' 'line 1: expected 0xKEY'
}

run_tests "$@"
