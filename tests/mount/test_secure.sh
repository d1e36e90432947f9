#!/usr/bin/env bash
# chattr +s, proved by searching the raw store.
# The tests are found by name, so shellcheck cannot see that they are called.
# shellcheck disable=SC2317 source=tests/mount/fixture.sh
source "$(dirname "$0")/fixture.sh"

# marked MARK BYTES: so many copies of the mark that any piece of a block holds one.
marked() {
    { yes "<$1>" || true; } | head -c "$2"
}

marks() {
    grep -aoE '<(old|new)[0-9]+>' | uniq | sort -u
}

in_store() {
    grep -qaF "<$1>" store
}

not_in_store() {
    ! in_store "$1"
}

# The control: a search that misses live data would prove nothing.
stored() {
    sync mount
    in_store "$1" || fail "the search does not find the live mark $1"
}

erased() {
    not_in_store "$1" || fail "the store still holds $1"
}

is_secure() {
    [[ $(lsattr -d "$1") == s* ]]
}

assert_secure() {
    is_secure "$1" || fail "$1 lacks the bit: $(lsattr -d "$1")"
}

assert_not_secure() {
    [[ $(lsattr -d "$1") == -* ]] || fail "$1 has the bit"
}

# The ways to destroy data. Each takes a file, and the size of what follows its first byte.
by_overwrite() { head -c "$2" /dev/zero | tr '\0' x | dd of="$1" bs=5000 seek=1 oflag=seek_bytes conv=notrunc status=none; }
by_rewrite() { echo new >"$1"; }
by_truncate() { truncate -s 1 "$1"; }
by_punch() { fallocate --punch-hole --offset 1 --length "$2" "$1"; }
by_unlink() { rm "$1"; }
by_rename() { echo new >"$1.new" && mv "$1.new" "$1"; }

# destroy_each_way COMMAND...: runs the command with each mark as soon as its data is destroyed.
destroy_each_way() {
    start
    marked kept 5000 >mount/kept
    chattr +s mount/kept
    local way size
    for way in overwrite rewrite truncate punch unlink rename; do
        for size in 100 5000 1200000; do
            local mark=$way-$size
            touch "mount/$mark"
            chattr +s "mount/$mark"
            { printf . && marked "$mark" "$size"; } >"mount/$mark"
            sync "mount/$mark"
            stored "$mark"
            "by_$way" "mount/$mark" "$size"
            "$@" "$mark"
        done
    done
    stored kept
    marked kept 5000 | cmp - mount/kept
}

erased_by_sync() {
    sync mount
    erased "$1"
}

erased_by_unmount() {
    stop
    erased "$1"
    start
}

test_destroyed_data_is_gone_when_a_sync_returns() {
    destroy_each_way erased_by_sync
}

test_destroyed_data_is_gone_after_an_unmount() {
    destroy_each_way erased_by_unmount
}

test_destroyed_data_goes_without_being_asked() {
    start secure
    for way in overwrite truncate punch unlink; do
        { printf . && marked "$way" 50000; } >"mount/$way"
        stored "$way"
    done
    for way in overwrite truncate punch unlink; do
        "by_$way" "mount/$way" 50000
    done
    for way in overwrite truncate punch unlink; do
        eventually not_in_store "$way"
    done
}

test_lsattr_shows_the_bit_until_it_is_cleared() {
    start
    touch mount/file mount/other
    assert_not_secure mount/file
    chattr +s mount/file
    assert_secure mount/file
    restart
    assert_secure mount/file
    assert_not_secure mount/other
    chattr -s mount/file
    restart
    assert_not_secure mount/file
}

test_only_the_owner_changes_the_bit() {
    start allow_other
    install -m 666 /dev/null mount/file
    chattr +s mount/file
    refused 'not permitted|denied' as_nobody chattr -s mount/file
    assert_secure mount/file
}

test_other_flags_are_enforced_or_refused() {
    start
    echo text >mount/file
    for flag in i a; do
        if chattr "+$flag" mount/file 2>/dev/null; then
            refused 'not permitted' truncate -s 0 mount/file
            chattr "-$flag" mount/file
        fi
    done
    refused 'not supported' chattr +su mount/file
    assert_not_secure mount/file
}

test_new_files_inherit_the_bit() {
    start
    mkdir mount/folder
    touch mount/folder/older
    chattr +s mount/folder
    mkdir mount/folder/inner
    marked inherited 5000 >mount/folder/inner/file
    touch mount/outside
    restart
    assert_secure mount/folder/inner
    assert_secure mount/folder/inner/file
    assert_not_secure mount/folder/older
    assert_not_secure mount/outside
    mv mount/folder/inner/file mount/moved
    assert_secure mount/moved
    stored inherited
    rm mount/moved
    erased_by_sync inherited
}

test_the_option_covers_old_files_and_new() {
    start
    marked old 50000 >mount/old
    restart secure
    marked new 50000 >mount/new
    assert_secure mount/old
    assert_secure mount/new
    stored old
    stored new
    rm mount/old mount/new
    erased_by_sync old
    erased new
}

test_a_file_renamed_over_a_secure_one_takes_the_bit() {
    start
    marked first 5000 >mount/file
    chattr +s mount/file
    marked draft 5000 >mount/draft
    stored draft
    marked second 5000 >mount/draft
    mv mount/draft mount/file
    assert_secure mount/file
    erased_by_sync first
    erased draft
    restart
    stored second
    sed -i s/second/third/ mount/file
    assert_secure mount/file
    stored third
    erased second
}

test_a_file_made_where_a_secure_one_was_renamed_aside_takes_the_bit() {
    start
    mkdir mount/folder
    touch mount/file mount/plain
    chattr +s mount/file
    mv mount/file mount/file~
    mv mount/plain mount/plain~
    touch mount/plain mount/folder/file
    marked saved 50000 >mount/file
    assert_secure mount/file
    assert_not_secure mount/plain
    assert_not_secure mount/folder/file
    stored saved
    rm mount/file
    erased_by_sync saved
}

test_versions_from_before_the_bit_are_erased() {
    start
    for version in 1 2 3; do
        marked "version$version" $((400000 / version ** 4)) >mount/file
        stored "version$version"
    done
    setfattr -n user.note -v '<note1>' mount/file
    stored note1
    setfattr -n user.note -v 'another' mount/file
    restart
    chattr +s mount/file
    erased_by_sync version1
    erased version2
    erased note1
    stored version3
}

test_names_attributes_and_link_targets_are_erased() {
    start
    mkdir mount/folder
    chattr +s mount/folder
    touch 'mount/<first-name>'
    chattr +s 'mount/<first-name>'
    stored first-name
    mv 'mount/<first-name>' 'mount/<second-name>'
    ln 'mount/<second-name>' 'mount/<alias>'
    setfattr -n 'user.<key>' -v '<value>' 'mount/<alias>'
    ln -s '<target>' 'mount/folder/<link>'
    mkdir 'mount/folder/<inner>'
    erased_by_sync first-name
    local marks=(second-name alias key value target link inner)
    for mark in "${marks[@]}"; do
        stored "$mark"
    done
    rm -r mount/'<'* mount/folder/*
    for mark in "${marks[@]}"; do
        erased_by_sync "$mark"
    done
}

test_data_stays_until_the_last_link_and_the_last_close() {
    start secure
    marked held 50000 >mount/file
    ln mount/file mount/alias
    restart secure
    rm mount/file
    stored held
    exec 3<mount/alias
    rm mount/alias
    stored held
    marked held 50000 | cmp - /dev/fd/3
    exec 3<&-
    eventually not_in_store held
}

test_recovery_erases_a_file_that_was_open_but_unlinked() {
    start secure
    marked orphan 50000 >mount/file
    exec 3<mount/file
    rm mount/file
    stored orphan
    crash
    exec 3<&-
    start
    erased_by_sync orphan
}

destroy_odd_files() {
    for number in $(seq "$1" 2 "$2"); do
        if ((number % 4 == 1)); then
            rm "mount/$number"
        else
            marked "new$number" 40000 >"mount/$number"
        fi || break
    done
}

# The even files stay, so that the host cannot be given the space of the odd ones back instead.
test_after_a_kill_the_store_holds_only_what_the_files_do() {
    start secure
    for number in {0..239}; do
        marked "old$number" $((number % 7 * 9000 + 20)) >"mount/$number"
    done
    restart secure
    for first in 1 61 121 181; do
        destroy_odd_files "$first" $((first + 58)) 2>/dev/null &
        local destroyer=$!
        eventually test ! -e "mount/$((first + 8))"
        kill -KILL "$daemon"
        wait "$destroyer" 2>/dev/null || true
        crash
        start secure
        sync mount
        cat mount/* | marks >live
        grep -q old0 live
        marks <store | diff live -
    done
}

# The kernel tells the daemon that it has let go of a file in a queue of its own, and takes turns
# between the queues. With the daemon stopped, that message and the sync wait together.
test_a_sync_never_overtakes_the_end_of_a_file() {
    start secure
    for round in {1..20}; do
        marked "round$round" 5000 >mount/file
        stored "round$round"
        perl -MIO::Handle -e '
            open(FOLDER, "mount") && open(FILE, "mount/file") && unlink("mount/file") or die $!;
            kill(STOP, $ARGV[0]);
            open(WAKER, "-|", "sleep 0.1; kill -CONT $ARGV[0]");
            close(FILE) && FOLDER->sync or die $!' "$daemon"
        erased "round$round"
    done
}

test_the_option_covers_versions_from_before_the_mount() {
    start
    marked earlier 400000 >mount/file
    stored earlier
    echo later >mount/file
    restart secure
    rm mount/file
    erased_by_sync earlier
}

run_tests "$@"
