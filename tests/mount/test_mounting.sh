#!/usr/bin/env bash
# The ways to mount TagFS, and its options: each is enforced or refused.
# The tests are found by name, so shellcheck cannot see that they are called.
# shellcheck disable=SC2317 source=tests/mount/fixture.sh
source "$(dirname "$0")/fixture.sh"

# Makes tagfs a command of the system, in this test's namespace alone.
install_tagfs() {
    mkdir -p bin
    cp "$(command -v tagfs)" bin/
    mount --bind bin /usr/local/sbin
    trap 'umount --lazy /usr/local/sbin' EXIT
}

has_option() {
    [[ ,$(findmnt -no OPTIONS "$PWD/mount"), == *,$1,* ]]
}

test_the_command_returns_once_mounted() {
    # The substitution would hang if the daemon kept its standard output or error.
    equal "$(tagfs store mount 2>&1)" ""
    is_mounted
    echo text >mount/file
    equal "$(stat -c %a store)" 600
    umount mount
}

test_nothing_is_lost_by_mounting_again_at_once() {
    for round in {1..15}; do
        tagfs store mount
        echo "$round" >>mount/log
        head -c 300000 /dev/zero >"mount/$round"
        umount mount
    done
    start
    equal "$(<mount/log)" "$(seq 15)"
    equal "$(cat mount/[0-9]* | wc -c)" 4500000
}

test_a_signal_unmounts_and_keeps_the_data() {
    for signal in TERM HUP; do
        start
        echo "$signal" >>mount/file
        kill "-$signal" "$daemon"
        wait "$daemon"
        if is_mounted; then
            fail "SIG$signal left a dead mount"
        fi
    done
    start
    equal "$(<mount/file)" $'TERM\nHUP'
}

test_a_dead_mount_is_named() {
    start
    echo text >mount/file
    stat mount >/dev/null
    kill -KILL "$daemon"
    wait "$daemon" 2>/dev/null || true
    refused 'unmount that first' tagfs store mount
    umount mount
    start
    equal "$(<mount/file)" text
}

has_policy() {
    [[ $(chrt -p "$daemon") == *"$1"* ]]
}

test_streams_of_requests_leave_the_scheduling_as_it_was() {
    start
    local cores
    cores=$(taskset -p "$daemon")
    touch mount/first{1..2000}
    eventually has_policy SCHED_OTHER
    equal "$(taskset -p "$daemon")" "$cores"
    chrt --batch -p 0 "$daemon"
    touch mount/second{1..2000}
    has_policy SCHED_BATCH
}

test_paths_may_hold_commas_and_spaces() {
    store='a store,ro\x'
    start
    echo text >mount/file
    restart
    equal "$(<mount/file)" text
}

test_it_mounts_from_fstab() {
    needs mount.fuse3
    install_tagfs
    local options
    for options in defaults nofail,noatime,_netdev noauto,x-systemd.automount,nodev,nosuid,secure \
        user,exec auto,nouser,async,rw,user_xattr,noacl; do
        echo "$PWD/store $PWD/mount fuse.tagfs $options 0 0" >fstab
        mount -T fstab "$PWD/mount"
        is_mounted || fail "$options did not mount"
        equal "$(findmnt -no FSTYPE,SOURCE "$PWD/mount")" "fuse.tagfs $PWD/store"
        [[ $options != *noatime* ]] || has_option noatime
        echo "$options" >>mount/log
        umount mount
    done
    start
    equal "$(wc -l <mount/log)" 5
}

test_an_ordinary_user_mounts_it() {
    needs fusermount3
    install_tagfs
    # Most systems let every user open /dev/fuse. This namespace gets a node that does.
    mkdir devices
    mount -t tmpfs -o mode=755 tmpfs devices
    mknod -m 666 devices/fuse c 10 229
    mount --bind devices/fuse /dev/fuse
    trap 'umount --lazy /dev/fuse /usr/local/sbin' EXIT
    chown nobody . mount

    refused "'suid' for an ordinary user" as_nobody /usr/local/sbin/tagfs store mount -o suid
    refused "'dev' for an ordinary user" as_nobody /usr/local/sbin/tagfs store mount -o dev
    as_nobody /usr/local/sbin/tagfs store mount -o suid,nosuid
    as_nobody sh -ec 'echo text >mount/file; chattr +s mount/file; fusermount3 -u mount'
    as_nobody /usr/local/sbin/tagfs store mount
    equal "$(as_nobody cat mount/file)" text
    equal "$(as_nobody stat -c %U mount mount/file)" $'nobody\nnobody'
    as_nobody fusermount3 -u mount
}

test_ro_changes_nothing() {
    start
    echo text >mount/file
    stop
    cp store before
    start ro
    equal "$(<mount/file)" text
    refused 'read-only' touch mount/new
    refused 'read-only' truncate -s 0 mount/file
    refused 'read-only' rm mount/file
    refused 'read-only' chattr +s mount/file
    stop
    cmp store before
}

test_ro_needs_no_writable_disk() {
    mkdir disk
    mount -t tmpfs tmpfs disk
    store=disk/store
    start
    echo text >mount/file
    stop
    mount -o remount,ro disk
    start ro
    equal "$(<mount/file)" text
}

test_ro_makes_no_store() {
    refused 'store' tagfs store mount -o ro
    [[ ! -e store ]]
}

test_only_allow_other_lets_others_in() {
    start
    echo text >mount/file
    (umask 077 && echo text >mount/private)
    refused 'permission denied' as_nobody cat mount/file
    restart allow_other
    equal "$(as_nobody cat mount/file)" text
    refused 'permission denied' as_nobody cat mount/private
    refused 'permission denied' as_nobody touch mount/new
}

test_suid_dev_and_exec_are_obeyed() {
    start allow_other
    install -m 4755 /usr/bin/id mount/id
    mknod mount/zero c 1 5
    equal "$(as_nobody mount/id -un)" nobody
    refused 'permission denied' head -c 1 mount/zero
    restart allow_other,suid,dev
    equal "$(as_nobody mount/id -un)" root
    equal "$(head -c 3 mount/zero | wc -c)" 3
    restart noexec
    refused 'permission denied' mount/id
}

test_set_group_id_outlasts_only_the_writes_of_its_group() {
    start allow_other
    install -m 2666 -g 1234 /dev/null mount/file
    setpriv --reuid nobody --regid nogroup --groups 99,1234 sh -c 'echo text >>mount/file'
    equal "$(stat -c %a mount/file)" 2666
    as_nobody sh -c 'echo text >>mount/file'
    equal "$(stat -c %a mount/file)" 666
}

# Whether a read under these options moves an old access time.
read_moves_atime() {
    echo text >mount/file
    touch -a -d @1000 mount/file
    restart "$1"
    cat mount/file >/dev/null
    restart "$1"
    [[ $(stat -c %X mount/file) != 1000 ]]
}

test_noatime_keeps_access_times() {
    start noatime
    if read_moves_atime noatime; then
        fail "a read moved the access time"
    fi
}

test_other_options_are_enforced_or_refused() {
    for option in atime relatime strictatime sync dirsync uid=1234 umask=077; do
        if ! try_start "$option" 2>message; then
            grep -qF "${option%=*}" message || fail "$option was refused with '$(<message)'"
            continue
        fi
        case $option in
        *atime) read_moves_atime "$option" ;;
        *sync) has_option "$option" ;;
        uid=*) [[ $(stat -c %u mount) == 1234 ]] ;;
        umask=*) [[ $(stat -c %a mount) == 700 ]] ;;
        esac || fail "$option was accepted and ignored"
        stop
    done
}

test_a_mistaken_command_makes_no_store() {
    refused 'secrue' tagfs store mount -o secrue
    refused 'auto_unmount' tagfs store mount -o auto_unmount,suid
    refused 'nowhere' tagfs store nowhere
    refused 'usage|mount ?point' tagfs store
    [[ ! -e store ]] || fail "a store was left"
    refused 'nowhere' tagfs nowhere/store mount
}

test_an_unknown_command_does_not_become_a_store_that_hides_the_mount() {
    refused 'fusermount3 -u' tagfs unmount mount
    start
    refused 'already mounted' tagfs status mount
    refused 'if you meant a command' tagfs chek store
    [[ ! -e unmount && ! -e status && ! -e chek ]] || fail "a store was made"
    mkdir mount/inner
    tagfs inner mount/inner
    umount mount/inner
    tagfs check inner >/dev/null # waits for its daemon
}

test_the_wrong_kind_of_store_is_named_and_left_alone() {
    tagkv put pairs key value
    refused 'key-value|tagkv' tagfs pairs mount
    refused 'key-value|tagkv' tagfs check pairs
    equal "$(tagkv get pairs key)" value

    start
    stop
    refused 'file system|tagfs' tagkv put store key value
    refused 'file system|tagfs' tagkv get store key

    seq 100000 >text
    refused 'not a .*store' tagfs text mount
    seq 100000 | cmp - text
}

test_a_signal_keeps_what_was_written_to_an_open_file() {
    start
    exec 3>mount/file
    echo text >&3
    kill -TERM "$daemon"
    wait "$daemon"
    exec 3>&-
    start
    equal "$(<mount/file)" text
}

test_a_read_only_mount_stays_so() {
    start
    restart ro
    cp store before
    mount --internal-only -o remount,rw mount || true
    refused 'read-only' touch mount/file
    stop
    cmp store before
}

test_help_names_the_commands_and_options() {
    { tagfs --help && tagfs help mount; } >usage
    for word in check stats backup compact secure allow_other; do
        grep -qw "$word" usage || fail "the help does not mention $word"
    done
}

run_tests "$@"
