#!/usr/bin/env bash
# Passphrases and keyrings on the command line.
# The tests are found by name, so shellcheck cannot see that they are called.
# shellcheck disable=SC2317 source=tests/cli_support.sh
source "$(dirname "$0")/../cli_support.sh"
export TAGS_PASSPHRASE_COST=1

make_store() {
    echo secret >pass
    run 0 init store --passphrase-file pass
    run 0 put store the-key the-value --passphrase-file pass
}

# reads STORE OPTION...
reads() {
    run 0 get "$1" the-key "${@:2}"
    grep -qF the-value out || fail "printed '$(<out)'"
}

# on_terminal STATUS COMMAND ANSWER...: types each answer once its prompt has appeared.
on_terminal() {
    local expected=$1 command=$2 status=0 count=0 answer
    shift 2
    : >out
    for answer; do
        count=$((count + 1))
        timeout 20 bash -c "until ((\$(grep -ci 'passphrase for' out) >= $count)); do sleep 0.01; done"
        echo "$answer"
    done | script -qefc "'$tagkv' $command" /dev/null >>out || status=$?
    [[ $status == "$expected" ]] || fail "tagkv $command exited $status: $(<out)"
}

test_a_final_newline_is_not_part_of_the_passphrase() {
    make_store
    erased the-
    reads store --passphrase-file <(printf secret)
    reads store --passphrase-file <(printf 'secret\r\n')
    run 2 get store the-key --passphrase-file <(printf 'secret\n\n')
    said "wrong passphrase"
}

test_a_bad_passphrase_file_is_refused_and_creates_nothing() {
    run 2 init store --passphrase-file <(echo)
    said "is empty"
    run 2 put store key value --passphrase-file /dev/zero
    said "too long"
    run 2 init store --passphrase-file missing
    said "missing: cannot read"
    TAGS_PASSPHRASE_COST=high run 2 init store --passphrase-file <(echo secret)
    said "from 1 to 20"
    [[ ! -e store && ! -e store.keys ]] || fail "a file was made"
}

test_without_a_terminal_the_option_is_named() {
    make_store
    local command
    for command in "get store the-key" "init new --encrypt" "rekey store --passphrase-file pass"; do
        # shellcheck disable=SC2086 # the words are to be split
        if setsid --wait "$tagkv" $command >out 2>err; then
            fail "tagkv $command worked"
        fi
        said "passphrase-file"
    done
}

test_a_terminal_is_asked_and_does_not_echo() {
    on_terminal 2 "init store --encrypt" swordfish swordfsih
    [[ ! -e store ]] || fail "the store was made"
    on_terminal 0 "init store --encrypt" swordfish swordfish
    on_terminal 0 "put store the-key the-value" swordfish
    on_terminal 0 "rekey store" swordfish marlin marlin
    if grep -qE 'swordfish|marlin' out; then
        fail "a passphrase was shown: $(<out)"
    fi
    reads store --passphrase-file <(echo marlin)
}

test_a_backup_needs_the_keyring_and_follows_a_rekey() {
    make_store
    run 0 backup store copy --passphrase-file pass
    run 2 get copy the-key --passphrase-file pass
    said "copy.keys: the keyring is missing"
    echo new >new
    run 0 rekey store --passphrase-file pass --new-passphrase-file new
    run 2 get copy the-key --passphrase-file pass --keyring store.keys
    reads copy --passphrase-file new --keyring store.keys
}

test_a_backup_can_encrypt_a_plain_store() {
    echo secret >pass
    run 0 put plain the-key the-value
    run 2 get plain the-key --passphrase-file pass
    said "not encrypted"
    run 0 backup plain store --passphrase-file pass --keyring ring
    erased the-
    reads store --passphrase-file pass --keyring ring
    run 0 check store --passphrase-file pass --keyring ring
    run 0 stats store --json --passphrase-file pass --keyring ring
    grep -qF '"encrypted":true' out || fail "printed '$(<out)'"
}

test_a_link_to_the_store_finds_its_keyring() {
    make_store
    ln -s store link
    reads link --passphrase-file pass
    run 0 salvage link new --passphrase-file pass
    reads new --passphrase-file pass --keyring store.keys
}

test_a_process_that_has_a_passphrase_dumps_no_core() {
    make_store
    mkfifo input
    ulimit -c "$(ulimit -Hc)"
    "$tagkv" load store - --passphrase-file pass <input &
    local process=$!
    exec 3>input
    timeout 20 bash -c "until grep -qsE 'core file size +0 +0' /proc/$process/limits; do sleep 0.01; done"
    exec 3>&-
    wait "$process"
}

run_tests "$@"
