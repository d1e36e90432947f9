#!/usr/bin/env bash
# Runs a test that mounts TagFS. Usage: isolate.sh FOLDER_OF_TAGFS COMMAND [ARGUMENT...]
#
# The test starts in an empty directory, with tagfs on its PATH, in mount and PID namespaces of its
# own: however it ends, its mounts and daemons end with it. A sanitizer's report fails it, even
# from a daemon that has left its terminal. Exits with 77 where nothing can be mounted.
set -uo pipefail
export LC_ALL=C

programs=$(realpath "${1:?usage: isolate.sh FOLDER_OF_TAGFS COMMAND [ARGUMENT...]}")
shift
export PATH=$programs:$programs/../tools/bin:$PATH:/usr/sbin
isolated=(unshare --mount --pid --kill-child --mount-proc)

skip() {
    echo "SKIPPED: nothing was tested on a real mount, because $*." >&2
    exit 77
}

((EUID == 0)) || skip "these tests need root"
(: <>/dev/fuse) 2>/dev/null || skip "/dev/fuse cannot be opened"
"${isolated[@]}" true || skip "namespaces cannot be made"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
chmod 755 "$scratch"
mkdir -m 755 "$scratch/work"
mkdir -m 1777 "$scratch/reports"
for options in ASAN_OPTIONS UBSAN_OPTIONS TSAN_OPTIONS; do
    export "$options=${!options:+${!options}:}log_path=$scratch/reports/report"
done
# Beside ASan, GCC's UBSan ignores log_path. So it aborts, and ASan logs that.
UBSAN_OPTIONS+=:abort_on_error=1
ASAN_OPTIONS+=:handle_abort=1

umask 022
setpriv --pdeathsig KILL "${isolated[@]}" --wd "$scratch/work" "$@"
status=$?
if compgen -G "$scratch/reports/*" >/dev/null; then
    echo "FAILED: a sanitizer reported:" >&2
    cat "$scratch"/reports/* >&2
    exit 1
fi
exit $status
