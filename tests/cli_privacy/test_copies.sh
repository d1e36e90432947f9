#!/usr/bin/env bash
# Backups, restores and regions. Usage: test_copies.sh PATH_TO_TAGKV [TEST...]
# The tests are found by name, so shellcheck cannot see that they are called.
# shellcheck disable=SC2317
# shellcheck source=tests/cli_privacy/people.sh
source "$(dirname "$0")/people.sh"

test_erasure_reaches_an_old_copy_of_an_encrypted_store() {
    encrypted_store --audit batched
    people "${secret[@]}"
    cp store copied
    run 0 backup store backed "${secret[@]}"
    run 0 erase store --subject ann-id --json "${secret[@]}"
    gives '[.key_destroyed, (.reached[] | select(.what == "backup") | .path)]' "[true,\"$PWD/backed\"]"
    gives '[.not_reached[].what]' '["copies","old keyrings"]'
    local old=("${secret[@]}" --keyring store.keys) copy
    for copy in copied backed; do
        lists 'bob-mail motto' list "$copy" "${old[@]}" --unaudited
        run 0 get "$copy" bob-mail "${old[@]}"
        printed bob@example.org
        run 1 get "$copy" ann-mail "${old[@]}"
        lists '' find "$copy" --subject ann-id "${old[@]}"
        run 0 dump "$copy" "${old[@]}"
        hides ann
        run 0 audit "$copy" show "${old[@]}"
        hides ann-
    done
}

test_encrypted_backup_is_restored_with_the_stores_keyring() {
    encrypted_store
    people "${secret[@]}"
    run 0 backup store copy "${secret[@]}"
    run 0 erase store --subject ann-id "${secret[@]}"
    rm store
    run 0 restore copy store "${secret[@]}"
    lists 'bob-mail motto' list store "${secret[@]}"
    run 0 erase store --subject bob-id --json "${secret[@]}"
    gives .key_destroyed true
}

test_restore_repeats_later_objections_and_revocations_and_says_so() {
    run 0 put store mail ann@example.org --subject ann-id --purpose ads --purpose billing
    run 0 grant store clerk read
    run 0 backup store copy
    run 0 object store --subject ann-id --purpose ads
    run 0 revoke store clerk
    rm store
    run 0 restore copy store
    said 'objections 1, revocations 1'
    run 0 get store mail --purpose billing
    run 2 get store mail --purpose ads
    run 2 get store mail --purpose billing --as clerk
}

test_store_that_is_ahead_of_its_ledger_is_not_replaced() {
    people
    run 0 backup store copy
    cp store.erasures stale
    run 0 erase store --subject ann-id
    cp stale store.erasures
    refused 'would undo them' restore copy store --force
    run 1 get store ann-mail
    run 0 restore copy store --force --without-ledger
    run 0 get store ann-mail
}

test_receipt_names_a_backup_that_a_restore_went_back_past() {
    encrypted_store
    people "${secret[@]}"
    run 0 backup store sunday "${secret[@]}"
    run 0 backup store monday "${secret[@]}"
    run 0 put store cy-mail cy@example.org --subject cy-id "${secret[@]}"
    run 0 backup store tuesday "${secret[@]}"
    run 0 restore monday store --force "${secret[@]}"
    run 0 put store cy-mail cy@example.org --subject cy-id "${secret[@]}"
    run 0 erase store --subject cy-id --json "${secret[@]}"
    local backups='map(select(.what == "backup") | .path) | sort'
    gives ".reached | $backups" "[\"$PWD/monday\",\"$PWD/sunday\"]"
    gives ".not_reached | $backups" "[\"$PWD/tuesday\"]"
}

test_no_copy_replaces_a_ledger_or_a_keyring() {
    people
    run 0 erase store --subject ann-id
    run 0 backup store copy
    echo 'a long enough phrase' >phrase
    run 0 init other "${secret[@]}"
    sha256sum store.erasures other.keys >sums
    refused 'belongs to' salvage store store.erasures --force
    refused 'is a keyring' salvage store other.keys --force
    sha256sum --quiet -c sums
    refused 'belongs to' backup store store.erasures --force
    refused 'belongs to' restore copy store.erasures --force
    run 0 restore copy store --force
    run 1 get store ann-mail
}

test_restore_of_a_plain_backup_brings_no_one_back() {
    people
    run 0 backup store copy
    cp copy before
    run 0 erase store --subject ann-id --json
    gives '.not_reached[0] | [.what, .path]' "[\"backup\",\"$PWD/copy\"]"
    refused --force restore copy store
    run 0 restore copy store --force
    said 'without 1 erased subject'
    lists 'bob-mail motto' list store
    erased ann-
    run 0 restore copy elsewhere
    lists 'bob-mail motto' list elsewhere
    cmp copy before
}

test_restore_asks_about_erasures_that_were_made_in_a_restored_store() {
    people
    run 0 backup store copy
    run 0 restore copy heir
    run 0 restore copy untouched
    run 0 erase heir --subject ann-id
    refused "$PWD/heir.erasures has entries" restore copy third
    run 0 erase store --subject bob-id
    run 0 restore copy third --ledger heir.erasures
    lists motto list third
    run 0 restore copy fourth --ledger store.erasures
    lists 'ann-card ann-mail motto' list fourth
}

test_restore_leaves_out_the_subjects_of_a_destroyed_namespace() {
    run 0 ns create store tenant
    people --ns tenant
    run 0 put store lease nobody --ns tenant --ttl 1y
    run 0 backup store copy
    run 0 ns destroy store tenant
    run 0 restore copy store --force
    lists 'lease motto' list store --ns tenant
    erased ann-
}

test_salvage_applies_the_ledger_and_is_logged() {
    run 0 init store --audit strict
    people
    run 0 backup store copy
    run 0 erase store --subject ann-id
    run 0 salvage copy saved
    hides ann- saved
    lists 'bob-mail motto' list saved
    run 0 audit saved show --action restore
    shows 'salvaged from copy'
}

test_restore_without_the_ledger_must_be_asked_for() {
    people
    run 0 backup store copy
    run 0 erase store --subject ann-id
    mv store.erasures moved
    refused --without-ledger restore copy new
    [[ ! -e new ]]
    run 0 restore copy new --ledger moved
    lists 'bob-mail motto' list new
    run 0 restore copy whole --without-ledger
    said 'may have come back'
    run 0 get whole ann-mail
}

test_backup_can_encrypt_a_plain_store() {
    people
    echo 'a long enough phrase' >phrase
    run 0 backup store copy "${secret[@]}"
    hides ann copy
    lists 'ann-card ann-mail' find copy --subject ann-id "${secret[@]}"
}

test_backup_of_a_store_without_privacy_only_reads() {
    run 0 put store k v
    cp store before
    run 0 backup store copy
    cmp store before
    [[ ! -s err && ! -e store.erasures ]]
}

test_nothing_goes_to_a_region_where_it_may_not_be() {
    run 0 init store --region eu
    people
    refused eu put store k v --region us
    run 0 put store k v --subject ann-id --region eu --region ch
    refused us backup store copy --region us
    refused us export store --subject ann-id --region us
    refused us dump store --region us --format csv
    refused us policy store --region us
    [[ ! -e copy ]]
    run 0 export store --subject bob-id --region us
    run 0 backup store copy --region ch
    refused us restore copy new --region us
    refused eu ns create store shop --region us
    run 0 ns create store shop --region eu
    refused ch backup store other --region ch
    run 0 ns set store shop --clear region
    run 0 backup store other --region ch
}

test_where_lists_each_file_and_who_is_in_it() {
    encrypted_store --region eu
    people "${secret[@]}"
    run 0 backup store copy --region ch "${secret[@]}"
    run 0 where store --subject ann-id --json "${secret[@]}"
    gives '[.what, (.name | ltrimstr(env.PWD)), .region]' \
        '["store","/store","eu"] ["keyring","/store.keys",null] ["ledger","/store.erasures",null] ["namespace","default","eu"] ["backup","/copy","ch"]'
    shows '2 records'
    rm copy
    run 1 where store --subject nobody "${secret[@]}"
    shows 'no longer there'
}

run_tests "$@"
