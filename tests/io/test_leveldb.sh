#!/usr/bin/env bash
# What the import of a LevelDB promises. Usage: test_leveldb.sh PATH_TO_TAGKV [TEST...]
# The tests are found by name, so shellcheck cannot see that they are called.
# shellcheck disable=SC2317
# shellcheck source=tests/io/pairs.sh
source "$(dirname "$0")/pairs.sh"

make_leveldb=$(dirname "$tagkv")/make_leveldb

fingerprint() {
    stat -c '%n %s %y' source source/*
    cksum source/*
}

holds_expected() {
    cmp <(contents "$1" --format ldb) <(sort expected)
}

test_every_pair_arrives_and_nothing_else_is_written() {
    "$make_leveldb" source 10000 >expected
    compgen -G 'source/*.ldb' >/dev/null
    grep -qa SECRET source/*.log
    fingerprint >before
    mkdir temporary
    TMPDIR=$PWD/temporary run 0 load store source
    holds_expected store
    fingerprint | cmp - before
    rmdir temporary
}

test_source_may_be_read_only_and_lack_its_lock() {
    "$make_leveldb" source 3000 >expected
    chmod -R a-w source
    local without_override=()
    if ((EUID == 0)); then
        without_override=(setpriv --bounding-set=-dac_override)
    fi
    "${without_override[@]}" "$tagkv" load store source/
    chmod -R u+w source
    holds_expected store
    rm source/LOCK
    run 0 load other source
    holds_expected other
    [[ ! -e source/LOCK ]]
}

test_source_in_use_is_refused() {
    mkfifo input output
    "$make_leveldb" source 100 hold <input >output &
    exec 3>input
    cat output >expected
    run 2 load store source
    said 'is in use'
    exec 3>&-
    wait $!
    run 0 load store source
}

test_damage_is_refused_and_changes_nothing() {
    "$make_leveldb" sound 10000 >expected
    run 0 put store kept value
    local pattern file
    for pattern in '*.ldb' '*.log' 'MANIFEST-*' missing; do
        cp -r sound source
        if [[ $pattern == missing ]]; then
            rm source/*.ldb
        fi
        for file in source/$pattern; do
            [[ ! -s $file ]] || printf damage | dd of="$file" bs=1 seek=60 conv=notrunc status=none
        done
        run 2 load store source
        said 'is damaged'
        has_keys 1
        erased SECRET
        rm -r source
    done
}

test_source_without_its_log_is_refused_until_that_is_accepted() {
    "$make_leveldb" source 3000 >expected
    rm source/*.log
    run 2 load store source
    said 'has no file NUMBER.log'
    [[ ! -e store ]]
    : >source/000001.log
    run 0 load store source
}

test_other_directories_are_refused() {
    "$make_leveldb" source 100 comparator >expected
    run 2 load store source
    said 'custom comparator'
    said test.Reversed
    run 2 load store source --key id
    said 'read as a LevelDB'
    mkdir empty
    run 2 load store empty
    said 'not a LevelDB'
    rmdir empty
    [[ ! -e store ]]
}

run_tests "$@"
