#!/usr/bin/env bash
# The layers of docs/design.md, whose table gives the order of libtags' folders.
# Usage: test_layers.sh PATH_TO_TAGKV, with the build folder in BUILD.
# The tests are found by name, so shellcheck cannot see that they are called.
# shellcheck disable=SC2317 source=tests/cli_support.sh
source "$(dirname "$0")/cli_support.sh"

project=$(realpath "$(dirname "$0")/..")
# shellcheck disable=SC2016 # the backquotes are Markdown's
sed -n '/^## Layers/,/^## [^L]/s/^| `\([a-z]*\)\/` .*/\1/p' "$project/docs/design.md" >"$scratch/layers"

none() {
    [[ ! -s $1 ]] || fail "$2:"$'\n'"$(<"$1")"
}

# Passes on each line of USER_FOLDER USED_FOLDER DETAIL... in which the used folder is higher.
upward() {
    awk 'NR == FNR { depth[$1] = NR; next } { uses++ } depth[$2] < depth[$1] { print }
         END { if (!uses) print "nothing was checked" }' "$scratch/layers" -
}

# includes FOLDER...: prints FILE HEADER for each #include.
includes() {
    grep -rE '^\s*#\s*include' --include='*.[ch]' --include='*.cc' "$@" |
        sed -E 's/:[^<"]*[<"]([^>"]*).*/ \1/'
}

test_the_table_has_every_folder() {
    diff <(sort "$scratch/layers") <(ls "$project/libtags/src")
}

test_no_folder_includes_one_above() {
    (cd "$project/libtags/src" && includes -- *) |
        sed -En 's,^([a-z]+)/[^ ]* (\.\./)?([a-z]+)/.*,\1 \3 &,p' |
        awk 'NR == FNR { known[$1]; next } $2 in known' "$scratch/layers" - | upward >found
    none found "these include a header from above"
}

# A public function needs no include from above, so this looks at the objects.
test_no_folder_calls_one_above() {
    local source
    for source in "$project"/libtags/src/*/*.c; do
        source=${source#"$project/libtags/src/"}
        nm --extern-only --portability "$BUILD/libtags/CMakeFiles/tags-objects.dir/src/$source.o" |
            sed "s,^,${source%/*} $source ,"
    done >symbols
    awk 'NR == FNR { if ($4 != "U") home[$3] = $1; next }
         $4 == "U" && $3 in home { print $1, home[$3], $2, $3 }' symbols symbols | upward >found
    none found "these call a function from above"
}

test_the_programs_include_only_the_public_headers_of_libtags() {
    local file header
    (cd "$project" && includes tagkv tagfs cli) >all
    grep -q ' tags/tags.h$' all
    while read -r file header; do
        if [[ $header == *libtags/* || -e $project/libtags/src/$header ]]; then
            echo "$file $header"
        fi
    done <all >found
    none found "these reach inside libtags"
}

test_the_file_system_model_knows_nothing_of_fuse_or_commands() {
    (cd "$project" && includes tagfs/model) | awk '$2 ~ /fuse|command|cli\//' >found
    none found "these include a header from above"
}

run_tests "$@"
