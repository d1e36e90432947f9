#!/usr/bin/env bash
# What `tagkv shell` promises. Usage: test_shell.sh PATH_TO_TAGKV [TEST...]
# The tests are found by name, so shellcheck cannot see that they are called.
# shellcheck disable=SC2317
# shellcheck source=tests/io/pairs.sh
source "$(dirname "$0")/pairs.sh"

# lines STATUS LINE...
lines() {
    run "$1" shell store < <(printf '%s\n' "${@:2}")
}

# start COMMAND...: runs it with descriptor 3 as its input and `screen` as its output.
start() {
    mkfifo keys
    : >screen
    seen=0
    # A background job would ignore Ctrl-C.
    env --default-signal=INT "$@" <keys >screen 2>&1 &
    child=$!
    exec 3>keys
}

start_on_terminal() {
    mkdir home
    # The variable is for the shell that script starts.
    # shellcheck disable=SC2016
    start HOME="$PWD/home" TAGKV="$tagkv" SHELL=/bin/sh TERM=dumb \
        script -qefc 'exec "$TAGKV" shell store' /dev/null
    shows 'default> '
}

# shows TEXT: waits until it appears after whatever was waited for last.
shows() {
    local try text rest
    for ((try = 0; try < 2000; try++)); do
        text=$(<screen)
        rest=${text:seen}
        if [[ $rest == *"$1"* ]]; then
            rest=${rest#*"$1"}
            seen=$((${#text} - ${#rest}))
            return
        fi
        sleep 0.01
    done
    fail "never showed '$1': $(cat -v screen)"
}

# press KEYS TEXT...
press() {
    printf %b "$1" >&3
    local text
    for text in "${@:2}"; do
        shows "$text"
    done
}

exits() {
    local status=0
    wait "$child" || status=$?
    ((status == $1)) || fail "exited $status, not $1: $(cat -v screen)"
}

test_script_reads_and_writes() {
    lines 0 '# birds' '' 'put b 2' 'put a #1' 'put ab 3' $'put c 4\r' 'get a' 'del b' list 'list a' \
        'range ab c' 'range ab' quit 'put late 1'
    printed '#1\na\nab\nc\na\nab\nab\nab\nc\n'
    lines 1 'get b' 'del b c' 'get a'
    said "no such key: 'b'"
    printed '#1\n'
    has_keys 2
}

test_quoting_reaches_any_bytes_and_list_quotes_them_back() {
    lines 0 "put 'a \\n'\"\\0\\xFF\\\"\"\\ b \"1\\t2\"" "put '' ''" 'get "a \\n\x00\xff\" b"'
    printed '1\t2\n'
    load_awkward_pairs
    "$tagkv" shell store <<<list | sed 's/^/del /' >script
    run 0 shell store < <(echo begin && cat script && echo commit)
    has_keys 0
}

test_script_stops_at_an_error_and_keeps_only_what_was_committed() {
    local bad
    for bad in 'put a b c' 'put a' 'put "a b' 'put a \q' 'put a \x4' fly begin 'use nowhere' \
        "put $(printf %065536d 0) b"; do
        lines 2 'put kept 1' begin 'put SECRET 1' "$bad" commit
        said 'line 4: stopped here'
        has_keys 1
        erased SECRET
    done
    lines 2 commit
    said 'no transaction is open'
}

test_transaction_sees_its_writes_and_ends_one_way_or_the_other() {
    lines 0 begin 'put SECRET 1' abort
    [[ ! -e store ]] || fail "an aborted transaction left a store"
    lines 0 begin 'put a 1' 'get a' list commit begin 'put SECRET 2' 'del a' abort list
    printed '1\na\na\n'
    lines 2 begin 'put SECRET 3'
    said "ended before 'commit'"
    erased SECRET
}

test_transaction_spans_namespaces() {
    run 0 put store a 0
    run 0 ns create store birds
    lines 0 begin 'put a 1' 'use birds' 'put a 2' commit 'get a' 'use default' 'get a'
    printed '2\n1\n'
    run 0 shell store --ns birds <<<'get a'
    printed '2\n'
}

test_listing_leaves_an_index_as_tagkv_list_does() {
    run 0 ns create store birds
    pairs 2000 k | run 0 load store - --ns birds
    cp store twin
    run 0 list twin --ns birds --limit 1
    lines 0 'use birds' 'get k1' 'list k1999'
    printed 'k\nk1999\n'
    cmp <("$tagkv" stats store | grep data_bytes) <("$tagkv" stats twin | grep data_bytes) ||
        fail "the next listing would sort every key again"
}

test_range_with_its_bounds_swapped_is_an_error() {
    lines 2 'put b 1' 'range c a'
    said "FROM 'c' comes after TO 'a'"
}

test_idle_shell_holds_nothing_and_has_erased() {
    start "$tagkv" shell store
    press 'put SECRET 1\ndel SECRET\nput a done\nget a\n' 'done'
    erased SECRET
    run 0 put store b other --wait 0
    press 'begin\nput SECRET 2\nget b\n' other
    run 2 get store b --wait 0
    kill -TERM "$child"
    exec 3>&-
    exits 143
    erased SECRET
}

test_terminal_completes_commands_keys_and_namespaces() {
    lines 0 'put "é wren" small' 'put robin1 red' 'put robin2 redder'
    pairs 100 many | "$tagkv" load store -
    run 0 put store mb 1
    run 0 ns create store birds
    start_on_terminal
    press 'ge\té\t\n' small '> '
    press 'get "r\t\t' robin1 robin2
    press '2\n' redder '> '
    press 'get m\t' many1 ... '> get m'
    press 'b\n' $'\n1\r' '> '
    press 'use b\t\n' 'birds> '
    press '\x04'
    exits 0
}

test_terminal_escapes_output_survives_errors_and_keeps_no_history() {
    run 0 put store $'\e]0;key' $'\e[2Jvalue'
    start_on_terminal
    press 'list\n' '\x1b]0;key' '> '
    press 'get \t\n' '\x1b[2Jvalue' '> '
    press 'fly\n' 'unknown command' '> '
    press '\x10\n' 'unknown command' '> '
    run 0 put store other 1 --wait 0
    press 'exit\n'
    exits 0
    if grep -aF -e $'\e[2J' -e $'\e]0' screen; then
        fail "a control character reached the terminal"
    fi
    rmdir home
    [[ $(ls -A) == $'err\nkeys\nout\nscreen\nstore' ]] || fail "left files: $(ls -A)"
}

test_ctrl_c_and_ctrl_d_abort_a_transaction() {
    run 0 put store kept 1
    start_on_terminal
    for _ in 1 2; do
        press 'begin\n' '(transaction)> '
        press 'put SECRET 1\n' '(transaction)> '
        press 'commi' commi
        press '\x03' 'aborted the transaction' 'default> '
        erased SECRET
    done
    press 'begin\n' '(transaction)> '
    press 'put SECRET 2\n' '(transaction)> '
    press '\x04' 'aborted the transaction'
    exits 2
    erased SECRET
    has_keys 1
}

run_tests "$@"
