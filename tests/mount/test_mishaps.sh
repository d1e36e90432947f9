#!/usr/bin/env bash
# Full disks, killed daemons and stale listings.
# The tests are found by name, so shellcheck cannot see that they are called.
# shellcheck disable=SC2317 source=tests/mount/fixture.sh
source "$(dirname "$0")/fixture.sh"

fill_with_data() { cat /dev/zero >mount/filler/data; }
fill_with_files() { split -b 20000 -a 5 /dev/zero mount/filler/; }
fill_with_fallocate() { fallocate -l 1G mount/filler/data; }

survives_a_full_disk() {
    store=disk/store
    start "${1-}"
    seq 100000 >mount/kept
    for way in data files fallocate; do
        mkdir mount/filler
        refused 'no space left' "fill_with_$way"
        restart "${1-}"
        seq 100000 | cmp - mount/kept
        rm -r mount/filler
        head -c 8M /dev/zero >mount/after
        rm mount/after
    done
}

test_a_full_ext4_is_an_error_and_rm_makes_room() {
    make_ext4 96M
    survives_a_full_disk
}

test_a_full_tmpfs_is_an_error_and_secure_rm_makes_room() {
    mkdir disk
    mount -t tmpfs -o size=80M tmpfs disk
    survives_a_full_disk secure
}

test_a_disk_that_another_program_fills_loses_nothing() {
    make_ext4 96M
    store=disk/store
    start
    seq 500000 | tee mount/kept >mount/spare
    (($(df --output=avail -BM mount | tr -dc 0-9) <= 96)) || fail "df promises more than the disk has"
    refused 'no space left' cp /dev/zero disk/filler
    mkdir mount/filler
    refused 'no space left' fill_with_data
    crash
    start
    rm -r mount/spare mount/filler
    seq 500000 | cmp - mount/kept
    rm disk/filler
    head -c 20M /dev/zero >mount/after
}

make_archive() {
    for folder in {10..29}; do
        mkdir -p "tree/$folder"
        seq $((folder * 3000)) | split -n r/40 - "tree/$folder/"
        ln -s aa "tree/$folder/link"
        ln "tree/$folder/ab" "tree/$folder/alias"
    done
    tar --sort=name -cf archive tree
}

test_a_kill_during_an_untar_leaves_a_tree_that_lists_and_deletes() {
    make_archive
    for folder in 11 15 22; do
        start
        tar -xf archive -C mount 2>/dev/null &
        local untar=$!
        eventually test -e "mount/tree/$folder"
        kill -KILL "$daemon"
        wait "$untar" 2>/dev/null || true
        crash
        tagfs check store >/dev/null
        start
        ls -lR mount >/dev/null
        diff -r tree/10 mount/tree/10
        # Only the file that was being written may be short, and it has no wrong byte.
        (cd mount && find tree -type f -exec cmp {} ../{} \;) >differences 2>&1
        if (($(wc -l <differences) > 1)) || grep -qv 'EOF on tree' differences; then
            fail "$(<differences)"
        fi
        rm -r mount/tree
        equal "$(ls -A mount)" ""
        stop
    done
    start
    tar -xf archive -C mount
    restart
    tar -df archive -C mount
}

test_compaction_keeps_files_and_their_inode_numbers() {
    make_archive
    start
    tar -xf archive -C mount tree/1{0..5}
    rm -r mount/tree/1{0,2,4}
    find mount -printf '%i %n %T@ %C@ %p\n' | sort >before
    stop
    tagfs compact store >/dev/null
    start
    find mount -printf '%i %n %T@ %C@ %p\n' | sort | diff before -
    tar -df archive -C mount tree/1{1,3,5}
}

listed() {
    equal "$(cd mount && find . -mindepth 1 -printf '%P\n' | sort | xargs)" "$1"
}

test_no_listing_is_stale() {
    start
    mkdir mount/a mount/b
    listed "a b"
    [[ ! -e mount/a/file ]]
    touch mount/a/file mount/a/other
    listed "a a/file a/other b"
    rm mount/a/other
    listed "a a/file b"
    mv mount/a/file mount/b/
    listed "a b b/file"
    mv mount/b mount/a/
    listed "a a/b a/b/file"
    ln mount/a/b/file mount/alias
    mv mount/alias mount/a/b/renamed
    listed "a a/b a/b/file a/b/renamed"
    rm mount/a/b/*
    rmdir mount/a/b
    listed "a"
    rmdir mount/a
    ln -s nowhere mount/a
    listed "a"
    equal "$(readlink mount/a)" nowhere
}

test_writers_in_parallel_keep_their_own_files() {
    make_archive
    start
    local writers=()
    for copy in 1 2 3; do
        mkdir "mount/$copy"
        tar -xf archive -C "mount/$copy" tree/1{0..3} &
        writers+=($!)
    done
    for writer in "${writers[@]}"; do
        wait "$writer"
    done
    restart
    for copy in 1 2 3; do
        tar -df archive -C "mount/$copy" tree/1{0..3}
    done
}

test_allocated_space_can_be_written_on_a_full_disk() {
    mkdir disk
    mount -t tmpfs -o size=80M tmpfs disk
    store=disk/store
    start
    fallocate -l 16M mount/reserved
    mkdir mount/filler
    refused 'no space left' fill_with_data
    seq 3000000 >wanted
    truncate -s 16M wanted
    dd if=wanted of=mount/reserved bs=1M conv=notrunc,fsync status=none
    restart
    cmp wanted mount/reserved
}

test_a_damaged_block_is_an_error_and_spares_other_files() {
    start
    { seq 20000 && echo DAMAGE-HERE && seq 20000; } >mount/damaged
    seq 50000 >mount/spared
    stop
    grep -abo DAMAGE-HERE store | cut -d : -f 1 | while read -r offset; do
        printf X | dd of=store bs=1 seek="$offset" conv=notrunc status=none
    done
    refused 'chesha1sum|damage' tagfs check store
    start 2>complaints
    refused 'input/output error' sha1sum mount/damaged
    seq 50000 | cmp - mount/spared
    rm mount/damaged
}

store_is_under() {
    (($(du -m store | cut -f 1) < $1))
}

test_the_store_reuses_space_and_gives_it_back() {
    start
    for _ in {1..30}; do
        dd if=/dev/zero of=mount/file bs=1M count=4 conv=notrunc,fsync status=none
    done
    store_is_under 64
    head -c 100M /dev/zero >mount/file
    rm mount/file
    sync mount
    eventually store_is_under 50
}

test_a_store_cut_short_under_the_daemon_gets_a_message() {
    start
    seq 1000000 >mount/file
    stop
    start 2>complaints
    truncate -s 100000 store
    refused . sha1sum mount/file
    crash
    grep -q '^tagfs: ' complaints || fail "the daemon said nothing"
    rm store
}

run_tests "$@"
