#!/usr/bin/env bash
# A subject's access, objection and erasure. Usage: test_subjects.sh PATH_TO_TAGKV [TEST...]
# The tests are found by name, so shellcheck cannot see that they are called.
# shellcheck disable=SC2317
# shellcheck source=tests/cli_privacy/people.sh
source "$(dirname "$0")/people.sh"

test_export_answers_an_access_request() {
    run 0 init store --audit batched --region eu
    people --recipient bank --origin form --decision score
    run 0 put store ann-photo --subject ann-id --region eu < <(printf '\xff\x00')
    run 0 object store --subject ann-id --purpose ads
    run 0 grant store clerk read
    run 0 get store ann-card --as clerk --purpose billing
    run 0 backup store copy
    run 0 export store --subject ann-id
    gives '[.subject, .region, .destination]' '["ann-id","eu","eu"]'
    gives '[.records[].key] | sort' '["ann-card","ann-mail","ann-photo"]'
    gives '.records[] | select(.key == "ann-card") | [.value, .recipients, .origins, .decisions, .expires[:4]]' \
        '["4111-ann",["bank"],["form"],["score"],"2999"]'
    gives '.records[] | select(.key == "ann-photo") | [.value_base64, .regions]' '["/wA=",["eu"]]'
    gives '.subjects[].standing_objections' '["ads"]'
    gives '.accesses[] | select(.principal == "clerk") | [.action, .purpose, .count]' '["read","billing",1]'
    gives '[.backups[].region]' '["eu"]'
    gives '[.rights[].article] | contains(["17", "77"])' true
    hides bob
}

test_export_as_csv_is_safe_in_a_spreadsheet() {
    run 0 put store =key '=1+1' --subject @ann --purpose -a --purpose b --origin "'x"
    run 0 export store --subject @ann --format csv
    shows 'section,namespace,key,value,subject,purposes'
    shows "records,default,'=key,'=1+1,'@ann,\"'-a"
    shows "b\",,''x,"
    shows 'rights,'
    refused 'json or csv' export store --subject @ann --format mdb
}

test_export_of_a_stranger_says_that_nothing_is_held() {
    people
    run 0 export store --subject nobody
    gives '[.records, .subjects, .audited, .accesses]' '[[],[],false,null]'
    said 'no record was found'
}

test_objection_holds_for_every_read_and_for_later_records() {
    people
    run 0 object store --subject ann-id --purpose ads
    run 0 put store ann-phone 555 --subject ann-id --purpose ads --clear objection
    refused ads get store ann-mail --purpose ads
    lists bob-mail find store --purpose ads
    lists bob-mail list store --purpose ads
    run 0 export store --purpose ads
    gives '[.records[].key]' '["bob-mail"]'
    run 0 dump store --purpose ads
    hides ann
    run 0 get store ann-mail --purpose billing
    run 0 object store --subject ann-id --purpose ads --withdraw
    lists 'ann-mail ann-phone bob-mail' find store --purpose ads
    run 0 object store --subject anne --purpose ads
    said 'no subject was called'
    refused 'needs --subject and --purpose' object store --subject ann-id
}

test_erasure_leaves_no_byte_of_the_subject() {
    run 0 init store --audit strict
    people
    run 0 list store --sorted
    run 0 erase store --subject ann-id --json
    gives '[.erased, .records, .ledger_entry, .key_destroyed]' '["subject",2,1,false]'
    gives '[.reached[].what]' '["store","index","audit log","ledger"]'
    gives '[.not_reached[].what]' '["copies","remnants"]'
    for trace in ann-id ann-mail ann-card ann@example 4111-ann; do
        erased "$trace"
        hides "$trace" store.erasures
    done
    lists 'bob-mail motto' list store
    run 0 audit store show
    hides ann-
    shows '(erased)'
    run 0 check store
}

test_erasure_by_purpose_ignores_objections_and_claims_no_ledger() {
    people
    run 0 object store --subject ann-id --purpose ads
    run 0 backup store copy
    run 0 erase store --purpose ads --json
    gives '[.erased, .conditions, .records, .ledger_entry]' '["records","purpose=ads",2,0]'
    gives '[.not_reached[].what]' '["backup","ledger","copies","remnants"]'
    run 0 erase store --expires-before 3000-01-01
    lists motto list store
    erased example.org
}

test_erase_never_takes_a_slip_for_everything_or_for_success() {
    people
    refused 'needs --subject' erase store
    refused 'is empty' erase store --subject ''
    refused 'only one --subject' erase store --subject ann-id --subject bob-id
    run 0 erase store --subject Ann-id --json
    gives '[.erased, .records]' '["nothing",0]'
    said 'matched exactly'
    has_keys 4
}

test_subject_in_another_namespace_is_never_passed_over() {
    people
    run 0 ns create store shop
    run 0 ns create store blog
    run 0 put store order 7 --ns shop --subject ann-id
    local command
    for command in find export erase 'amend --ttl 1d' 'object --purpose ads'; do
        # shellcheck disable=SC2086
        refused --all-namespaces $command store --subject ann-id
        said "'shop'"
    done
    lists bob-mail find store --subject bob-id
    run 0 export store --subject ann-id --all-namespaces
    gives '[.records[].namespace] | sort' '["default","default","shop"]'
    run 0 object store --subject ann-id --purpose ads --all-namespaces
    described order .objections '["ads"]' --ns shop
    run 1 where store --subject ann-id --ns blog
    run 0 erase store --subject bob-id --ns default --json
    gives '.not_reached[0].what' '"namespaces"'
    run 0 erase store --subject ann-id --all-namespaces --json
    gives .records 3
    erased ann-id
}

run_tests "$@"
