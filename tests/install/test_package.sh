#!/usr/bin/env bash
# The Debian packages, unpacked under a temporary root.
# The tests are found by name, so shellcheck cannot see that they are called.
# shellcheck disable=SC2317 source=tests/install/fixture.sh
source "$(dirname "$0")/fixture.sh"

needs dpkg-deb dpkg-shlibdeps file mandoc zsh
quietly cpack --config "$BUILD/CPackConfig.cmake" -B "$scratch/packages"
root=$scratch/root
for package in "$scratch"/packages/*.deb; do
    dpkg-deb --extract "$package" "$root"
done
tagkv=$root/usr/bin/tagkv
PATH=$root/usr/bin:$PATH

# Reads the help in another way than packaging/manual does.
commands_of() {
    "$1" --help | sed -En '1,/^Options/s/^  ([a-z][^ ]*).*/\1/p'
}

options_of() {
    "$1" --help | sed -En 's/^  (-.,|   ) (--[a-z0-9-]+).*/\2/p'
}

test_tagkv_does_its_main_job() {
    run 0 put store wren 'a small brown songbird'
    run 0 get store wren
    printed 'a small brown songbird'
    pairs 1000 bird | run 0 load store -
    run 0 del store wren
    erased songbird
    run 0 dump store
    same "$(sort out)" "$(pairs 1000 bird | sort)"
}

test_both_programs_give_the_version() {
    same "$(tagkv --version && tagfs --version)" "tagkv $VERSION"$'\n'"tagfs $VERSION"
    run 0 put store -- --version value
    run 2 del store --version # as xargs might pass it: success would say that it was deleted
}

test_mount_finds_the_helper() {
    local status=0
    bash "$here/../mount/isolate.sh" "$root/usr/bin" bash "$here/mount.sh" "$root" || status=$?
    ((status == 0 || status == 77))
}

test_each_package_depends_on_the_libraries_that_it_loads() {
    local package file library owner
    for package in "$scratch"/packages/*.deb; do
        dpkg-deb --extract "$package" files
        dpkg-deb --field "$package" Depends | tr , '\n' | awk '{ print $1 }' >depends
        while IFS= read -r file; do
            for library in $(readelf --dynamic "$file" | sed -n 's/.*NEEDED.*\[\(.*\)]/\1/p'); do
                if [[ -z $(find files -name "$library") ]]; then
                    owner=$(dpkg-query --search "*/$("$CC" -print-multiarch)/$library")
                    grep -qxF "${owner%%:*}" depends || fail "$package lacks $owner"
                    echo "$owner" >>checked
                fi
            done
        done < <(find files -type f \( -path '*/bin/*' -o -name '*.so.*' \))
        rm -r files
    done
    grep -q libfuse3 checked
}

test_the_man_pages_have_every_command_and_option() {
    local page program word
    for page in "$root"/usr/share/man/*/*.gz; do
        same "$(mandoc -T lint -W warning "$page" | grep -v 'missing date')" ''
    done
    for program in tagkv tagfs; do
        mandoc -T ascii -O width=200 "$root/usr/share/man/man1/$program.1.gz" | sed 's/.\x08//g' >page
        for word in $(commands_of "$program"); do
            grep -qE "^   $program $word( |$)" page || fail "$program.1 lacks $word"
        done
        for word in $(options_of "$program"); do
            grep -qE "^ {7}(-., )?$word( |$)" page || fail "$program.1 lacks $word"
        done
    done
}

# bash_offers PROGRAM WORD...: the last word is the one being completed.
bash_offers() {
    # shellcheck source=/dev/null
    source "$root/usr/share/bash-completion/completions/$1.bash"
    COMP_WORDS=("$@")
    COMP_CWORD=$(($# - 1))
    "_$1"
    printf '%s\n' "${COMPREPLY[@]}"
}

test_bash_completes_commands_actions_options_and_choices() {
    same "$(bash_offers tagkv '')" "$(commands_of tagkv && echo help)"
    same "$(bash_offers tagfs '')" "$(commands_of tagfs && echo help)"
    same "$(bash_offers tagkv --ns tenant sal)" salvage
    same "$(bash_offers tagkv ns des)" destroy
    same "$(bash_offers tagkv put store --if-a)" --if-absent
    same "$(bash_offers tagkv get store --if-a)" ''
    same "$(bash_offers tagkv put store -- --if-a)" ''
    same "$(bash_offers tagkv ns set --secure y)" yes
    same "$(bash_offers tagkv ns set --secure = n)" no
}

# zsh_completes TYPED: prints the line as it stands after a Tab.
zsh_completes() {
    timeout 60 zsh -f "$here/complete.zsh" "$root/usr/share/zsh/vendor-completions" "$1"
}

test_zsh_completes_commands_actions_and_options() {
    same "$(zsh_completes 'tagkv sal')" 'tagkv salvage '
    same "$(zsh_completes 'tagkv ns des')" 'tagkv ns destroy '
    same "$(zsh_completes 'tagfs mount store --foreg')" 'tagfs mount store --foreground '
}

run_tests "$@"
