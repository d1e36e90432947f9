#!/usr/bin/env bash
# Mounts with the helper of a package unpacked at ROOT. Runs under isolate.sh. Usage: mount.sh ROOT
# The tests are found by name, so shellcheck cannot see that they are called.
# shellcheck disable=SC2317 source=tests/mount/fixture.sh
source "$(dirname "$0")/../mount/fixture.sh"

# mount(8) looks only in /sbin. This namespace gets one of its own.
mkdir sbin
ln -s "$1/usr/sbin/mount.tagfs" sbin
mount --bind sbin /sbin || exit

test_a_line_of_fstab_mounts_and_keeps_files() {
    echo "$PWD/store $PWD/mount tagfs secure,nofail 0 0" >fstab
    mount -T fstab "$PWD/mount"
    equal "$(findmnt -no FSTYPE "$PWD/mount")" fuse.tagfs
    [[ $(findmnt -no OPTIONS "$PWD/mount") == *nosuid,nodev* ]]
    echo text >mount/file
    umount mount
    mount -t tagfs -o ro store mount
    equal "$(<mount/file)" text
    refused read-only touch mount/new
    umount mount
}

test_a_fake_or_refused_mount_makes_nothing() {
    mount --fake -t tagfs store mount
    refused "unsupported option 'quota'" mount -t tagfs -o quota store mount
    [[ ! -e store ]]
}

run_tests "${@:2}"
