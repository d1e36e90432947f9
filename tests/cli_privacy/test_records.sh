#!/usr/bin/env bash
# Metadata, searches and expiry. Usage: test_records.sh PATH_TO_TAGKV [TEST...]
# The tests are found by name, so shellcheck cannot see that they are called.
# shellcheck disable=SC2317,SC2119
# shellcheck source=tests/cli_privacy/people.sh
source "$(dirname "$0")/people.sh"

test_put_replaces_the_kinds_it_names_and_keeps_the_rest() {
    run 0 put store k v --subject ann --purpose a --purpose b --objection c --origin web \
        --recipient 'Bank, Inc.' --decision score --expires 2999-01-01
    described k '[.subject, .purposes, .objections, .origins, .recipients, .decisions, .expires]' \
        '["ann",["a","b"],["c"],["web"],["Bank, Inc."],["score"],"2999-01-01T00:00:00.000Z"]'
    run 0 put store k w --purpose d --clear origin
    run 0 put store k x
    described k '[.value, .subject, .purposes, .origins, .decisions, .expires[:4]]' \
        '["x","ann",["d"],[],["score"],"2999"]'
    run 0 put store k x --ttl never --clear subject
    described k '[.subject, .expires]' '[null,"never"]'
    run 0 get store k --metadata
    shows 'purposes        d'
    hides value
}

test_conditional_put_sets_metadata_only_if_it_holds() {
    run 0 put store k v --if-absent --subject ann
    run 1 put store k w --if-absent --subject bob
    run 1 put store k w --if-value other --subject bob
    run 1 put store missing w --if-value v --subject bob
    described k '[.value, .subject]' '["v","ann"]'
    run 0 put store k w --if-value v --subject bob
    described k '[.value, .subject]' '["w","bob"]'
}

test_bad_metadata_is_refused_before_a_store_is_made() {
    refused 'is empty' put store k v --subject ''
    refused 'second subject' put store k v --subject a --subject b
    refused 'control character' put store k v --purpose $'a\nb'
    refused 'starts or ends with a space' put store k v --subject 'ann '
    refused 'limit of 255' put store k v --origin "$(printf 'x%.0s' {1..256})"
    refused 'limit of 64' put store k v --purpose=p{1..33} --recipient=r{1..32}
    refused 'not both' put store k v --ttl 1d --expires 2999-01-01
    refused 'has passed' put store k v --expires 2001-01-01
    for period in 30 0s 1M 3mo -1d 1.5h 1001y 99999999999999999999d ''; do
        refused 'is not a period' put store k v --ttl="$period"
    done
    for date in 01/02/2999 25.12.2999 99-01-02 2999-02-30 2999-01 '2999-01-01 25:00' 20990101; do
        refused 'year first' put store k v --expires "$date"
    done
    [[ ! -e store ]]
}

test_dates_are_read_as_they_are_meant() {
    local date
    for date in 2999-03-04T13:30Z '2999-03-04 13:30:00' 2999-03-04T15:30+02:00 '2999/3/4 1:30 PM' \
        '4 March 2999 13:30 UTC' 'Mar 4, 2999 08:30 -0500' @32477549400; do
        run 0 put store k v --expires "$date"
        described k .expires '"2999-03-04T13:30:00.000Z"'
    done
}

test_read_for_a_purpose_sees_only_records_that_have_it() {
    people
    run 0 get store ann-mail --purpose ADS
    printed ann@example.org
    refused ads get store ann-card --purpose ads
    refused ads get store motto --purpose ads
    refused 'only one --purpose' get store ann-mail --purpose ads --purpose billing
    lists 'ann-mail bob-mail' list store --purpose ads
    lists 'ann-mail' list store --purpose ads --prefix ann
    run 0 dump store --purpose ads
    hides 4111
    shows bob@example.org
    run 2 shell store --purpose ads <<<$'list\nget ann-card'
    printed 'ann-mail\nbob-mail\n'
}

test_find_gives_the_records_that_meet_every_condition() {
    people
    run 0 put store soon v --ttl 2h --recipient bank --origin web --decision score
    lists 'ann-card ann-mail' find store --subject ann-id
    lists 'ann-mail' find store --subject ann-id --purpose ads
    lists 'soon' find store --recipient bank --origin web --decision score
    lists '' find store --expires-within 1h59m
    lists 'soon' find store --expires-within 2h1m
    lists 'ann-card soon' find store --expires-before 2999-01-02
    lists '' find store --subject nobody
    lists 3 find store --purpose billing --count
    run 0 find store --subject bob-id --json
    gives '[.key, .value, .purposes]' '["bob-mail",null,["billing","ads"]]'
    run 0 find store --subject bob-id --values
    gives .value '"bob@example.org"'
    refused 'needs --subject' find store
    refused 'only one --purpose' find store --purpose ads --purpose billing
}

test_find_never_splits_a_key() {
    run 0 put store $'two\nlines' v --subject ann
    run 2 find store --subject ann
    said 'find -0'
    run 0 find store --subject ann -0
    printed 'two\nlines\0'
}

test_amend_changes_a_key_or_all_results() {
    people
    run 0 amend store motto --set subject=cy --add purpose=art --ttl 1d
    described motto '[.value, .subject, .purposes]' '["plain","cy",["art"]]'
    run 0 object store --subject bob-id --purpose ads
    run 0 amend store --purpose ads --remove purpose=ads --add recipient=bank
    said 'amended 2 records'
    described bob-mail '[.purposes, .recipients]' '[["billing"],["bank"]]'
    run 0 amend store --subject ann-id --set purpose=a=b --clear recipient
    described ann-mail '[.purposes, .recipients]' '[["a=b"],[]]'
    run 1 amend store missing --ttl 1d
    refused '--add purpose=P' amend store motto --purpose x --ttl 1d
    refused 'needs a change' amend store motto
    refused 'needs --subject' amend store --ttl 1d
    refused 'KIND is' amend store motto --add colour=red
    refused 'one subject' amend store motto --add subject=x
}

# A search gives keys in the order of their hashes, and so they come to the index of the new term.
test_amend_takes_many_records_at_once() {
    run 0 load store - --purpose ads < <(pairs 40000 k)
    run 0 amend store --purpose ads --add recipient=bank
    lists 40000 find store --recipient bank --count
    run 0 check store
}

test_expired_record_is_unseen_and_zeroed_by_the_next_writer() {
    run 0 put store fleeting-key fleeting-value --subject ann --ttl 50ms
    sleep 0.1
    run 1 get store fleeting-key
    lists '' list store
    lists '' dump store
    lists '' find store --subject ann
    run 0 put store other v
    erased fleeting
}

test_defaults_give_new_records_their_life() {
    run 0 ns create store shop --ttl 1h
    run 0 ns set store shop --ttl 10d --purpose tax --purpose law
    run 0 ns rules store --json
    [[ $(jq -c '[.ttl, .purpose]' out | sort | paste -sd ' ') == '["10d","law"] ["10d","tax"] ["1h",null]' ]]
    run 0 put store visit v --ns shop
    run 0 put store bill v --ns shop --purpose tax
    run 0 put store kept v --ns shop --ttl never
    lists 'visit' find store --ns shop --expires-within 2h
    lists 'bill visit' find store --ns shop --expires-within 11d
    run 0 ns set store shop --ttl none
    run 0 put store later v --ns shop
    described later .expires '"never"' --ns shop
    refused 'give one' ns set store shop --purpose tax
}

test_listing_of_an_audited_encrypted_store_can_feed_del() {
    encrypted_store --audit batched
    # More than is gathered for a pipe, so the listing must let go of the store and come back.
    pairs 300 "$(printf 'k%.0s' {1..60000})" | sed 's/"value":.*/"value":""}/' >long.jsonl
    run 0 load store long.jsonl --subject ann "${secret[@]}"
    [[ $("$tagkv" find store --subject ann "${secret[@]}" | sort -u | wc -l) == 300 ]]
    "$tagkv" list store "${secret[@]}" | xargs -s 1500000 "$tagkv" del store "${secret[@]}"
    lists '' list store "${secret[@]}"
}

test_long_sorted_listing_of_an_encrypted_store_is_whole() {
    encrypted_store
    run 0 load store - "${secret[@]}" < <(pairs 70000 k)
    run 0 list store --reverse "${secret[@]}"
    seq -f k%.0f 70000 | sort -r | cmp - out
}

run_tests "$@"
