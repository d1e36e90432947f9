#!/usr/bin/env bash
# The libraries as part of another project, through FetchContent and a git URL.
# The tests are found by name, so shellcheck cannot see that they are called.
# shellcheck disable=SC2317 source=tests/install/fixture.sh
source "$(dirname "$0")/fixture.sh"

needs git

# A repository of the files as they are now, committed or not.
make_repository() {
    mkdir repository
    cp -r "$project"/{CMakeLists.txt,cmake,libtags,tagkv,tagfs,cli,packaging} repository
    git -C repository init --quiet --initial-branch=main
    git -C repository add .
    git -C repository -c user.name=Tags -c user.email= -c commit.gpgsign=false commit --quiet -m Tags
}

test_a_parent_gets_the_libraries_and_keeps_its_own_settings() {
    make_repository
    unset CMAKE_BUILD_TYPE CFLAGS
    CXX=/no/compiler builds_with_cmake -DTAGS_URL="file://$PWD/repository" \
        -DCMAKE_EXPORT_COMPILE_COMMANDS=ON

    # Nothing was looked for that only the programs need.
    same "$(grep -iE '^[^/#]*(fuse|jemalloc|leveldb|event|cmocka|yajl)[^=]*=' build/CMakeCache.txt)" ''

    same "$(grep '^CMAKE_BUILD_TYPE:' build/CMakeCache.txt)" CMAKE_BUILD_TYPE:STRING=
    grep '"command".*/consumer\.c' build/compile_commands.json >ours
    same "$(grep -oE ' -[DOWfgs][^ ]*' ours)" ''
    grep -q '"command".* -O2 .*/libtags/src/' build/compile_commands.json || fail "libtags is not optimized"

    quietly cmake --install build --prefix prefix
    [[ ! -e prefix ]] || fail "the parent installs our files"
}

run_tests "$@"
