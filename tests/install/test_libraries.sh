#!/usr/bin/env bash
# The libraries, after `cmake --install` to a prefix that is then moved.
# The tests are found by name, so shellcheck cannot see that they are called.
# shellcheck disable=SC2317 source=tests/install/fixture.sh
source "$(dirname "$0")/fixture.sh"

needs pkg-config gcc g++
prefix=$scratch/prefix
quietly cmake --install "$BUILD" --prefix "$scratch/first"
mv "$scratch/first" "$prefix"
libraries=$(dirname "$(find "$prefix" -name libtags.a)")
export PKG_CONFIG_PATH=$libraries/pkgconfig

test_each_header_compiles_alone_as_c_and_cxx() {
    local header strict=(-Wall -Wextra -Wconversion -pedantic-errors -Werror -fsyntax-only -I "$prefix/include")
    for header in "$prefix"/include/tags/*.h; do
        echo "#include <tags/${header##*/}>" >header.c
        gcc -std=c11 "${strict[@]}" header.c
        g++ -std=c++11 "${strict[@]}" -x c++ header.c
    done
}

# Prints the functions that the headers leave to the libraries.
declared() {
    printf '#include "%s"\n' "$prefix"/include/tags/*.h >headers.c
    gcc -fsyntax-only -I "$prefix/include" -aux-info declarations headers.c
    sed -En 's|^/\* .*/include/tags/[^ ]* \*/ extern [^(]*[ *]([a-z0-9_]+) \(.*|\1|p' declarations | sort
}

# exported NM_OPTION FILE
exported() {
    nm --defined-only "$@" | awk 'NF == 3 { print $3 }' | sort
}

test_the_libraries_export_what_the_headers_declare_and_no_more() {
    local name
    declared >names
    for name in tags tagkv; do
        same "$(exported --dynamic "$libraries/lib$name.so")" "$(grep "^${name}_" names)"
        same "$(exported --extern-only "$libraries/lib$name.a")" "$(grep "^${name}_" names)"
    done
    same "$(grep -vE '^(tags|tagkv)_' names)" ''
}

test_a_cxx_program_links_every_function() {
    declared >names
    {
        cat headers.c
        echo 'void *functions[] = {'
        sed 's/.*/(void *)&,/' names
        echo '}; int main() {}'
    } >all.cc
    # shellcheck disable=SC2046 # pkg-config prints several words
    g++ all.cc $(pkg-config --cflags --libs tagkv)
}

test_pkg_config_links_shared_and_static() {
    same "$(pkg-config --modversion tagkv)" "$VERSION"
    copy_consumer
    # shellcheck disable=SC2046 # pkg-config prints several words
    {
        "$CC" consumer/consumer.c $(pkg-config --cflags --libs tagkv) -Wl,-rpath,"$libraries" -o shared
        "$CC" consumer/consumer.c -o static \
            $(pkg-config --static --cflags --libs tagkv | sed -E 's/-l(tagkv|tags) /-l:lib\1.a /g')
    }
    consumer_works ./shared shared
    consumer_works ./static static
}

test_find_package_links_shared_and_static() {
    builds_with_cmake -DCMAKE_PREFIX_PATH="$prefix" -DTAGS_WANTED="${VERSION%.*}"
}

test_find_package_refuses_an_older_minor_version() {
    copy_consumer
    if cmake -S consumer -B build -DCMAKE_PREFIX_PATH="$prefix" -DTAGS_WANTED=0.0 >out 2>err; then
        fail "version $VERSION passed for 0.0"
    fi
    said "version: $VERSION"
}

test_nothing_names_the_checkout_or_the_build() {
    same "$(grep -rlIF -e "$(realpath "$project")/" -e "$BUILD/" "$prefix")" ''
}

run_tests "$@"
