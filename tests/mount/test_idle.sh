#!/usr/bin/env bash
# An idle mount costs nothing. Not for sanitizer builds, whose own threads wake up.
# The tests are found by name, so shellcheck cannot see that they are called.
# shellcheck disable=SC2317 source=tests/mount/fixture.sh
source "$(dirname "$0")/fixture.sh"

activity() {
    cut -d " " -f 14,15 /proc/"$daemon"/stat
    grep -h ctxt_switches /proc/"$daemon"/task/*/status
}

# For longer than the period of the flushes.
sleeps_undisturbed() {
    local before
    before=$(activity)
    sleep 2.5
    [[ $(activity) == "$before" ]]
}

test_an_idle_daemon_never_wakes() {
    start secure
    seq 100000 | tee mount/kept >mount/removed
    rm mount/removed
    eventually sleeps_undisturbed
}

run_tests "$@"
