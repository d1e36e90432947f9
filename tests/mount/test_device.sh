#!/usr/bin/env bash
# What reaches the device. The store is on an ext4 whose image holds only what was written out,
# so a copy of the image is what a power cut would leave.
# The tests are found by name, so shellcheck cannot see that they are called.
# shellcheck disable=SC2317 source=tests/mount/fixture.sh
source "$(dirname "$0")/fixture.sh"

start_on_a_device() {
    make_ext4 96M
    store=disk/store
    start "${1-}"
}

# Replaces the running system with the one in `copy`.
mount_the_copy() {
    crash
    umount disk
    mount -o loop copy disk
    start
}

on_device() {
    grep -qaF "$1" image
}

not_on_device() {
    ! on_device "$1"
}

test_fsync_survives_a_power_cut() {
    start_on_a_device
    mkdir mount/folder
    seq 300000 >mount/folder/draft
    mv mount/folder/draft mount/folder/file
    sync mount/folder/file
    cp image copy
    mount_the_copy
    seq 300000 | cmp - mount/folder/file
}

test_the_option_sync_needs_no_fsync() {
    start_on_a_device sync
    seq 1000 >mount/file
    mkdir mount/folder
    cp image copy
    mount_the_copy
    seq 1000 | cmp - mount/file
    [[ -d mount/folder ]]
}

# The kernel would wait half a minute, which is longer than `eventually` does.
test_writes_and_zeroes_reach_the_device_unasked() {
    start_on_a_device secure
    seq -f 'unasked%.0f' 10000 >mount/file
    eventually on_device unasked5000
    rm mount/file
    eventually not_on_device unasked
}

test_zeroes_are_on_the_device_when_a_sync_returns() {
    start_on_a_device secure
    seq -f 'private%.0f' 2000000 >mount/large
    echo private-and-small >mount/small
    sync mount
    on_device private1000000
    on_device private-and-small
    rm mount/large mount/small
    sync mount
    not_on_device private
}

run_tests "$@"
