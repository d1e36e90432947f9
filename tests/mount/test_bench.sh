#!/usr/bin/env bash
# Suite fs of tags-bench runs, checks what it reads, and leaves nothing behind.
# The tests are found by name, so shellcheck cannot see that they are called.
# shellcheck disable=SC2317 source=tests/mount/fixture.sh
source "$(dirname "$0")/fixture.sh"

test_every_quick_workload_gives_a_row() {
    needs jq git xz
    losetup --find >/dev/null || skip "there is no loop device"
    mkdir scratch tree
    seq 5000 | split -l 100 - tree/
    local workloads=append,create,delete,find,git-status,million,randr,randw,randw-4k,read,rm-r,seqr,seqw,tar
    tags-bench fs --records 100 --runs 1 --json --dir scratch --tree tree \
        --engines tagfs-secure,ext4 --workloads "$workloads" >rows
    equal "$(jq -r 'select(.vs_limit > 0) | .workload' rows | sort | paste -sd ,)" "$workloads"
    equal "$(ls -A scratch)" ""
}

run_tests "$@"
