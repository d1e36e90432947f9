#!/usr/bin/env bash
# Policy, principals and the audit log. Usage: test_oversight.sh PATH_TO_TAGKV [TEST...]
# The tests are found by name, so shellcheck cannot see that they are called.
# shellcheck disable=SC2317
# shellcheck source=tests/cli_privacy/people.sh
source "$(dirname "$0")/people.sh"

test_policy_is_set_shown_and_changed() {
    run 0 init store --audit batched --retention 90d --region eu --ledger erasures
    run 0 policy store --json
    gives '[.audit, .retention, .region, .ledger]' "[\"batched\",\"90d\",\"eu\",\"$PWD/erasures\"]"
    run 0 policy store --audit strict --json
    gives '[.audit, .retention, .region]' '["strict","90d","eu"]'
    run 2 policy store --audit off
    refused "'batched' or 'strict'" init other --audit yes
    refused 'needs --audit' init other --retention 90d
    [[ ! -e other ]]
}

test_principal_does_only_what_was_granted() {
    people
    run 0 ns create store shop
    run 0 grant store mailer read --purpose ads
    run 0 get store ann-mail --as mailer --purpose ads
    lists 'ann-mail bob-mail' list store --as mailer --purpose ads --sorted
    lists 'ann-mail' find store --as mailer --purpose ads --subject ann-id
    run 0 dump store --as mailer --purpose ads --ns default
    hides 4111
    local command
    for command in 'get ann-mail' 'get ann-card --purpose billing' list 'dump --ns default' \
        'put k v' 'del motto' 'del --prefix m' 'load -' 'amend motto --ttl 1d' \
        'find --subject ann-id' 'export --subject ann-id' 'erase --subject ann-id' \
        'object --subject ann-id --purpose ads' 'list --ns shop --purpose ads'; do
        read -ra words <<<"$command"
        refused mailer "${words[0]}" store "${words[@]:1}" --as mailer < <(pairs 1 k)
    done
    run 2 shell store --as mailer <<<'get motto'
    refused stranger get store motto --as stranger
    run 2 get store motto --as ''
    has_keys 4
}

test_writer_and_manager_do_their_work() {
    run 0 init store --audit batched
    run 0 grant store intake write,manage
    people --as intake
    people --as intake
    run 0 put store k v --as intake --subject cy --purpose ads
    run 0 del store k --as intake
    refused 'grant to audit' export store --subject ann-id --as intake
    run 0 grant store intake manage,audit
    run 0 export store --subject ann-id --as intake
    gives '.records | length' 2
    run 0 erase store --subject ann-id --as intake
    lists 'bob-mail motto' list store
}

test_grant_holds_only_in_its_period_and_until_revoked() {
    people
    run 0 grant store early read --since 1d
    run 0 grant store late read --until 2001-01-01
    run 0 grant store clerk read,write --until 2999-01-01
    refused early get store motto --as early
    refused late get store motto --as late
    run 0 get store motto --as clerk
    run 0 grants store clerk --json
    gives '[.namespace, .may, .until[:4]]' '["default","read,write","2999"]'
    run 0 revoke store clerk
    refused clerk get store motto --as clerk
    run 1 revoke store clerk
    run 0 revoke store clerk --delete
    run 0 grants store
    hides clerk
    shows early
    refused 'not an operation' grant store clerk read,fly
    refused 'no such namespace' grant store clerk read --ns nowhere
}

test_secret_is_printed_once_and_never_stored() {
    people
    run 0 grant store clerk read
    run 0 secret store clerk
    grep -qxE '[0-9a-f]{48}' out
    erased "$(<out)"
    run 0 grants store clerk --json
    gives .secret true
    run 0 secret store clerk --delete
    run 0 grants store clerk --json
    gives .secret false
    run 0 secret store owner --secret-file - <<<'sixteen bytes or more'
    printed ''
    refused 16 secret store owner --secret-file - <<<short
    refused 'one line' secret store owner --secret-file - <<<$'sixteen bytes or more\nand more'
    run 2 secret store clerk 'given as an argument'
}

test_log_says_whose_data_a_principal_read() {
    run 0 init store --audit strict
    people
    run 0 grant store clerk read
    run 0 list store --as clerk --purpose ads
    run 0 get store ann-mail --as clerk --purpose ads
    run 0 get store ann-card --as clerk --purpose billing
    run 0 get store ann-mail --as clerk --purpose billing
    run 2 get store bob-mail --as clerk --purpose research
    run 0 audit store show --principal clerk --since 7d --action read --summary --json
    gives '[.subject, .outcome, .purpose, .count]' \
        '["ann-id","done","ads",1] ["ann-id","done","billing",2] ["bob-id","refused","research",1]'
    run 0 audit store show --subject bob-id --json
    gives .action '"write" "list" "read"'
    run 0 audit store show --action read --last 2 --json
    gives .key '"ann-mail" "bob-mail"'
    run 0 audit store show --principal clerk --last 1
    [[ $(cut -f2- out) == $'clerk\tread\trefused\tdefault\tbob-id\tbob-mail\tresearch\t'* ]]
    lists '' audit store show --until 1h
    lists '' audit store show --last 0
    run 0 audit store show
    hides example.org
    refused clerk audit store show --as clerk
    refused 'not an action' audit store show --action peek
}

test_key_cannot_forge_a_line_of_the_log() {
    run 0 init store --audit batched
    run 0 put store $'a\tb\nc\e[0m' v --subject ann
    run 0 audit store show --subject ann
    shows 'a\x09b\x0ac\x1b[0m'
}

test_verify_notices_a_rollback_only_with_an_anchor() {
    run 0 init store --audit strict
    people
    cp store old
    run 0 get store ann-mail
    run 0 audit store verify --json
    said 'away from the store'
    local anchor
    anchor=$(jq -r .anchor out)
    run 0 get store bob-mail
    run 0 audit store verify --anchor "$anchor"
    run 0 audit old verify
    run 1 audit old verify --anchor "$anchor"
    printed ''
    run 0 init plain
    refused 'no audit log' audit plain verify
    run 1 audit plain verify --anchor "$anchor"
}

test_verify_notices_an_edit() {
    run 0 init store --audit strict
    run 0 put store k v --purpose marker
    run 2 get store k --purpose snooping
    sed -i 's/snooping/harmless/' store
    run 1 audit store verify
}

test_unaudited_reads_and_changes_nothing() {
    run 0 init store --audit strict
    people
    cp store before
    run 0 get store ann-mail --unaudited
    printed ann@example.org
    run 0 export store --subject ann-id --unaudited
    run 0 audit store verify --unaudited
    refused 'only for reading' shell store --unaudited <<<'put k v'
    cmp store before
}

run_tests "$@"
