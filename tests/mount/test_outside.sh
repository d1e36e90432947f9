#!/usr/bin/env bash
# Test programs that others wrote: pjdfstest, fsx and fio.
# The tests are found by name, so shellcheck cannot see that they are called.
# shellcheck disable=SC2317 source=tests/mount/fixture.sh
source "$(dirname "$0")/fixture.sh"

settings=$(dirname "$0")

# pjdfstest_on FOLDER: prints the cases that skipped.
pjdfstest_on() {
    mkdir -p other
    if ! NO_COLOR=1 RUST_BACKTRACE=0 pjdfstest -c "$settings/pjdfstest.toml" -p "$PWD/$1" -s "$PWD/other" >"$1.log" 2>&1 ||
        ! grep -qE '^Summary: 0 failed, [0-9]+ skipped, [0-9]{3} passed' "$1.log"; then
        fail "pjdfstest on $1: $(grep -vE ' ok$' "$1.log")"
    fi
    echo "    $1: $(tail -n 1 "$1.log")" >&2
    awk '$2 == "skipped" { print $1 }' "$1.log" | sort
}

test_pjdfstest_passes_and_skips_no_more_than_on_ext4() {
    needs pjdfstest
    make_ext4 256M
    pjdfstest_on disk >skipped-on-ext4
    start allow_other,suid,dev
    pjdfstest_on mount >skipped
    # That case skips on every FUSE file system, since the C library knows no limit on their links.
    # test_scale.c stands in for it.
    equal "$(comm -13 skipped-on-ext4 skipped)" link::link_count_max
}

# fsx_with SEED OPERATIONS FILE_BYTES LARGEST_CALL
fsx_with() {
    { echo "flen = $3" && cat "$settings/fsx.toml" && echo "max = $4"; } >"fsx$1.toml"
    fsx -f "fsx$1.toml" -S "$1" -N "$2" -P . "mount/file$1" >"fsx$1.log" 2>&1 ||
        fail "fsx -S $1: $(tail -n 40 "fsx$1.log")"
}

# The kernel's cache may answer all of fsx's reads, so the store must give the same afterwards.
fsx_on_three_sizes() {
    needs fsx
    start "$1"
    fsx_with "${2}1" 5000 10000 3000
    fsx_with "${2}2" 5000 262144 65536
    fsx_with "${2}3" 600 8388608 1500000
    sha1sum mount/* >sums
    restart ""
    sha1sum mount/* | diff sums -
}

test_fsx_finds_no_wrong_byte() {
    fsx_on_three_sizes "" 1
}

test_fsx_finds_no_wrong_byte_in_secure_files() {
    fsx_on_three_sizes secure 2
}

fio_with() {
    fio --directory=mount "$@" "$settings/verify.fio" >fio.log 2>&1 || fail "fio: $(grep -E '^(fio|verify|crc32c)|err=' fio.log)"
}

test_fio_verifies_its_writes_before_and_after_a_remount() {
    needs fio
    start
    fio_with
    restart ""
    fio_with --verify_only
}

run_tests "$@"
