# shellcheck shell=bash
# For tests of commands on a real mount. They run under isolate.sh. A test is a function named
# test_*, which stops at its first failing command. It starts in a directory of its own, beside an
# empty `mount`, and passes only if the daemon exits cleanly and `tagfs check` accepts `store`.
set -uo pipefail

place=t # short, since the path of a socket must fit in 108 bytes
store=store
daemon=
unlock=() # the options that open an encrypted store

fail() {
    echo "    $*" >&2
    exit 1
}

skip() {
    echo "    $*" >&2
    exit 77
}

needs() {
    local program
    for program; do
        command -v "$program" >/dev/null || skip "$program is not installed; scripts/test installs it"
    done
}

# equal FOUND EXPECTED
equal() {
    [[ $1 == "$2" ]] || fail "line ${BASH_LINENO[0]}: found '$1', not '$2'"
}

# refused PATTERN COMMAND...: the command fails, with a message that matches.
refused() {
    local pattern=$1 message status=0
    shift
    message=$("$@" 2>&1) || status=$?
    ((status > 0 && status < 128)) || fail "'$*' exited with $status: $message"
    grep -qiE -- "$pattern" <<<"$message" || fail "'$*' said '$message', not '$pattern'"
}

# eventually COMMAND...: the limit only keeps a failure from hanging.
eventually() {
    local deadline=$((SECONDS + 20))
    until "$@"; do
        ((SECONDS < deadline)) || fail "this never came true: $*"
        sleep 0.01
    done
}

as_nobody() {
    setpriv --reuid nobody --regid nogroup --clear-groups "$@"
}

is_mounted() {
    grep -qF " $PWD/mount " /proc/self/mounts
}

mounted_or_dead() {
    is_mounted || [[ ! -e /proc/$daemon ]]
}

# try_start [OPTIONS]: fails if the daemon refuses. It stays in the foreground, to give its status.
try_start() {
    tagfs "$store" mount -f ${1:+-o "$1"} &
    daemon=$!
    eventually mounted_or_dead
    is_mounted || daemon=
    [[ -n $daemon ]]
}

start() {
    try_start "${1-}" || fail "tagfs did not mount"
}

stop() {
    umount mount
    wait "$daemon" || fail "the daemon exited with $?"
    daemon=
}

restart() {
    stop
    start "${1-}"
}

crash() {
    kill -KILL "$daemon" 2>/dev/null || true
    wait "$daemon" 2>/dev/null || true
    daemon=
    umount --lazy mount
}

no_daemon_runs() {
    ! pgrep -x tagfs >/dev/null
}

# Mounts a new ext4 of this size at `disk`.
make_ext4() {
    mkdir disk
    mkfs.ext4 -q -m 0 image "$1" >/dev/null
    mount -o loop image disk || skip "there is no loop device"
}

run_test() {
    set -eE
    trap 'echo "    line $LINENO failed: $BASH_COMMAND" >&2' ERR
    mkdir "$place" "$place/mount"
    cd "$place"
    "$1"
    if [[ -n $daemon ]]; then
        stop
    fi
    eventually no_daemon_runs
    if [[ -e $store ]]; then
        tagfs check "$store" "${unlock[@]}" >checked || fail "tagfs check: $(<checked)"
    fi
}

# A daemon that a failed test left exits when its mount goes.
clean_up() {
    findmnt -rno TARGET | grep -F "$PWD/$place/" | tac | xargs -r umount --lazy
    rm -rf "$place"
}

# run_tests [TEST...]: all of them by default. Exits with 77 if one skipped and none failed.
run_tests() {
    local tests=("$@") test status=0
    if (($# == 0)); then
        mapfile -t tests < <(compgen -A function test_)
    fi
    for test in "${tests[@]}"; do
        (run_test "$test")
        case $? in
        0) echo "ok       $test" ;;
        77) echo "SKIPPED  $test" && status=$((status == 0 ? 77 : status)) ;;
        *) echo "FAILED   $test" && status=1 ;;
        esac
        clean_up
    done
    exit "$status"
}
