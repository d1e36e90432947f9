#!/usr/bin/env bash
# The tagkv command on a real ext4 of 48 MiB that it fills. Usage: test_full.sh PATH_TO_TAGKV
set -euo pipefail
export LC_ALL=C PATH=$PATH:/sbin

tagkv=$(realpath "${1:?usage: test_full.sh PATH_TO_TAGKV}")

# In mounts of its own, so that the file system and its loop device go however the test ends.
if [[ ${2-} != inside ]]; then
    if [[ ! -w /dev/loop-control ]] || ! unshare --mount true; then
        echo "SKIPPED: this test needs root, loop devices and mounts" >&2
        exit 77
    fi
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    unshare --mount bash "$0" "$tagkv" inside "$scratch"
    exit
fi
cd "$3"
truncate -s 48M image
mkfs.ext4 -q image
mkdir disk
mount -o loop image disk
store=disk/store
value=$(printf %0200d 7)
trap 'echo "failed at line $LINENO: $BASH_COMMAND" >&2' ERR

# load FIRST COUNT
load() {
    seq -f "{\"key\":\"key%.0f\",\"value\":\"$value\"}" "$1" $(($1 + $2 - 1)) >pairs
    "$tagkv" load $store pairs 2>err
}

count_keys() {
    "$tagkv" list $store | wc -l
}

echo "At least half of the disk fills with data"
keys=0
for batch in 10000 1000 100; do
    while load $keys $batch; do
        keys=$((keys + batch))
    done
    grep -q 'No space left on device' err
done
echo "    $((keys * 200 * 100 / (48 << 20)))%"
((keys * 200 >= 24 << 20))
cat /dev/zero >disk/ballast 2>/dev/null || sync -f disk

echo "Then a put gives a clear error, and gets work"
status=0
head -c 2M /dev/zero | "$tagkv" put $store large 2>err || status=$?
((status == 2))
grep -q "$store: .*No space left on device" err
[[ $("$tagkv" get $store key0) == "$value" ]]
(($(count_keys) == keys))

echo "Every key can be deleted through a pipe"
"$tagkv" list $store | xargs "$tagkv" del $store
(($(count_keys) == 0))

echo "And puts resume"
load 0 $((keys / 2))
(($(count_keys) == keys / 2))
