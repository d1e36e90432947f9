#!/usr/bin/env bash
# Metadata through load and dump. Usage: test_transfer.sh PATH_TO_TAGKV [TEST...]
# The tests are found by name, so shellcheck cannot see that they are called.
# shellcheck disable=SC2317,SC2119
# shellcheck source=tests/cli_privacy/people.sh
source "$(dirname "$0")/people.sh"

test_dump_and_load_keep_all_metadata() {
    run 0 init store --region eu
    people
    run 0 put store '' '' --subject "=it's" --purpose +a --purpose '-b; c' --objection "'q" \
        --origin base64:YQ== --recipient $'caf\xe9' --recipient $'nbsp\xc2\xa0' --decision '"d"' \
        --region eu --expires 2999-01-01T00:00:00.123Z
    run 0 object store --subject ann-id --purpose ads --purpose research
    run 0 object store --subject no-records --purpose ads
    run 0 dump store
    sort out >expected
    for format in jsonl csv tsv; do
        run 0 dump store --format "$format"
        mv out "dump.$format"
        run 0 init "$format" --region eu
        run 0 load "$format" "dump.$format"
        run 0 dump "$format"
        sort out | diff expected -
        lists 1 find "$format" --recipient $'caf\xe9' --count
        run 0 put "$format" later v --subject no-records --purpose ads
        refused ads get "$format" later --purpose ads
    done
}

test_record_without_expiry_takes_no_default_from_a_load() {
    people
    run 0 dump store
    mv out dump.jsonl
    run 0 ns create other shop --ttl 1h
    run 0 load other dump.jsonl --ns shop
    lists motto find other --ns shop --expires-within 2h
}

test_format_that_holds_no_metadata_refuses_to_drop_it() {
    people
    refused --drop-metadata dump store --format mdb
    refused --drop-metadata dump store --format ldb
    run 0 dump store --format ldb --drop-metadata
    shows 'Keys in range: 4'
    run 0 dump store --format csv --drop-metadata
    hides ann-id
    shows ann@example.org
}

test_columns_give_subjects_purposes_and_expiry() {
    cat >people.csv <<'END'
id,Customer,uses,until,opted out
1, ann ,billing; ads,2999-01-02,
2,bob,,"2 Jan 2999",ads
3,bob,ads,,
4,cy,ads,2001-01-01,
END
    run 0 load store people.csv --key id --subject-column customer --purpose-column uses \
        --expires-column until --objection-column 'opted out' --origin crm --purpose other
    said '1 row had already expired'
    described 1 '[.subject, .purposes, .origins, .expires[:10]]' '["ann",["billing","ads"],["crm"],"2999-01-02"]'
    described 2 '[.purposes, .objections, .expires[:10]]' '[["other"],["ads"],"2999-01-02"]'
    described 3 .expires '"never"'
    run 1 get store 4
    run 0 load store people.csv --key id --purpose-column uses
    described 2 '[.subject, .purposes]' '["bob",[]]'
}

test_fields_of_any_json_give_them_too() {
    cat >people.jsonl <<'END'
{"id":1,"user":42,"uses":["a","b, c"],"until":"2999-01-02"}
{"id":2,"USER":"bob","uses":"a|b","nested":{"until":"bad"}}
END
    run 0 load store people.jsonl --key id --subject user --purpose-column uses --expires-column until
    described 1 '[.subject, .purposes, .expires[:4]]' '["42",["a","b, c"],"2999"]'
    described 2 '[.subject, .purposes, .expires]' '["bob",["a","b"],"never"]'
    refused "no line has a field 'untill'" load other people.jsonl --key id --expires-column untill
    refused 'strings of text' load other - --key id --purpose-column u <<<'{"id":1,"u":[1]}'
    refused 'must be text' load other - --key id --subject u <<<'{"id":1,"u":["a"]}'
    [[ ! -e other ]]
}

test_subject_beside_key_names_a_column_and_otherwise_a_person() {
    printf 'id,owner\n1,ann\n' >people.csv
    refused '--set subject=ID' load store people.csv --key id --subject onwer
    run 0 load store people.csv --key id --subject owner
    described 1 .subject '"ann"'
    run 0 load store people.csv --key id --set subject=bob
    described 1 .subject '"bob"'
    run 0 load store - --subject cy --ttl 1h < <(pairs 2 k)
    lists 'k1 k2' find store --subject cy --expires-within 2h
    refused 'needs --key' load store people.csv --subject-column owner
}

test_row_without_a_subject_or_with_a_doubtful_date_stops_the_load() {
    printf 'id,owner,until\n1,ann,2999-01-02\n2, ,01/02/2999\n' >people.csv
    refused 'line 3: the subject' load store people.csv --key id --subject owner
    refused "line 3: in 'until', '01/02/2999' is not" load store people.csv --key id --expires-column until
    [[ ! -e store ]]
    run 0 load store people.csv --key id --subject owner --clear subject
    described 2 .subject null
}

test_bad_metadata_in_a_dump_is_named() {
    local pair='"key":"k","value":"v"'
    refused 'must be a string' load store - <<<"{$pair,\"subject\":[\"a\"]}"
    refused 'array of strings' load store - <<<"{$pair,\"purposes\":[[\"a\"]]}"
    refused 'array of strings' load store - <<<"{$pair,\"purposes\":{}}"
    refused 'given twice' load store - <<<"{$pair,\"subject\":\"a\",\"subject\":\"b\"}"
    refused 'control character' load store - <<<"{$pair,\"subject\":\"a\\u0000b\"}"
    refused 'lone surrogate' load store - <<<"{$pair,\"purposes\":[\"a\",\"\\ud800\"]}"
    refused 'not with a key' load store - <<<"{$pair,\"subject\":\"a\",\"standing_objections\":[\"b\"]}"
    refused 'and nothing else' load store - <<<'{"standing_objections":["b"]}'
    refused 'is missing' load store - <<<'{"subject":"a"}'
}

test_metadata_stays_with_its_row_across_batches() {
    seq 2500 | awk '{ printf "{\"key\":\"%d\",\"value\":\"\"%s}\n", $1, $1 % 3 ? "" : ",\"subject\":\"s" $1 "\"" }' >rows
    run 0 load store rows
    run 0 dump store
    [[ $(jq -s 'map(select(.subject == (if (.key | tonumber) % 3 == 0 then "s" + .key else null end))) | length' out) == 2500 ]]
}

test_load_into_an_audited_store_logs_no_reads() {
    run 0 init store --audit batched
    run 0 put store k1 old
    run 0 load store - < <(pairs 2 k && pairs 1 k)
    said '1 repeated key'
    lists '' audit store show --action read,list
}

run_tests "$@"
