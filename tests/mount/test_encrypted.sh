#!/usr/bin/env bash
# TagFS in an encrypted store.
# The tests are found by name, so shellcheck cannot see that they are called.
# shellcheck disable=SC2317 source=tests/mount/fixture.sh
source "$(dirname "$0")/fixture.sh"
export TAGS_PASSPHRASE_COST=1
unlock=(--passphrase-file pass)

test_neither_names_nor_contents_reach_the_files() {
    echo secret >pass
    start passphrase-file=pass
    yes "the contents" | head -c 300000 >wanted || true
    cp wanted "mount/the name"
    ln -s "the target" mount/link
    stop
    equal "$(cat store store.keys | grep -acE 'the (contents|name|target)' || true)" 0
    echo wrong >other
    refused "wrong passphrase" tagfs store mount --passphrase-file other
    refused "use --passphrase-file" setsid --wait tagfs store mount
    tagfs store mount "${unlock[@]}"
    cmp wanted "mount/the name"
    umount mount
}

test_an_erased_file_is_gone_from_an_old_copy() {
    needs chattr
    echo secret >pass
    start passphrase-file=pass
    echo kept >mount/kept
    echo diary >mount/diary
    chattr +s mount/diary
    stop
    tagfs backup store copy "${unlock[@]}"
    start passphrase-file=pass
    rm mount/diary
    stop
    tagfs check copy --keyring store.keys "${unlock[@]}" >/dev/null
    for access in ro rw; do
        store=copy start "$access,passphrase-file=pass,keyring=store.keys"
        equal "$(find mount -mindepth 1 -size -9 -printf %f)" kept
        refused "no such file" cat mount/diary
        equal "$(<mount/kept)" kept
        stop
    done
    tagfs copy mount "${unlock[@]}" --keyring store.keys 2>said
    umount mount
    grep -q 'the keyring belongs to .*store' said
}

test_a_plain_store_is_not_mounted_as_if_it_were_encrypted() {
    unlock=()
    echo secret >pass
    tagfs init store
    refused "not encrypted" tagfs store mount -o passphrase-file=pass
}

run_tests "$@"
