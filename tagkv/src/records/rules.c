#include "rules.h"

#include "../access/gate.h"
#include "../audit/log.h"
#include "../office/office.h"
#include "tally.h"
#include "terms.h"

#include <inttypes.h>
#include <stdlib.h>

tags_status rules_load(const struct annex *annex, struct rule_list *list)
{
    tags_edge edge = {.label = annex_label(annex, ANNEX_RULES)};
    TRY(is_id(annex->id) ? tags_follow(annex->group, annex->id, &edge, 1) : TAGS_OK);
    *list = (struct rule_list){edge.bytes.data, edge.bytes.size / sizeof *list->rules};
    bool sound = !edge.found || (edge.magic == RULES_MAGIC && list->count <= TAGKV_MAX_RULES);
    for (size_t i = 0; sound && i < list->count; i++) {
        sound = text_is_closed(list->rules[i].text, TEXT_BYTES);
    }
    return sound ? TAGS_OK : malformed("a namespace's list of rules");
}

static const struct stored_rule *rule_for(const struct rule_list *list, tagkv_term term)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->rules[i].kind == term.kind && text_same(list->rules[i].text, term.text)) {
            return &list->rules[i];
        }
    }
    return NULL;
}

uint64_t rules_ttl(const struct rule_list *list, tags_bytes terms)
{
    const struct stored_rule *common = rule_for(list, (tagkv_term){TAGKV_PURPOSE, ""});
    uint64_t longest = 0;
    for (tagkv_term term; list->count > 0 && tagkv_next_term(&terms, &term);) {
        if (term.kind == TAGKV_PURPOSE) {
            const struct stored_rule *own = rule_for(list, term);
            const struct stored_rule *rule = own != NULL ? own : common;
            if (rule == NULL) {
                return 0;
            }
            longest = rule->ttl_ms > longest ? rule->ttl_ms : longest;
        }
    }
    return longest == 0 && common != NULL ? common->ttl_ms : longest;
}

tags_status refuse_region(const char *what, const char *region)
{
    return region[0] == '\0'
               ? tags_fail(TAGS_DENIED, "%s is limited to certain regions, and the store has none",
                           what)
               : tags_fail(TAGS_DENIED, "%s may not be kept in the region '%s'", what, region);
}

tags_status check_no_transfer(const tagkv *db)
{
    return atomic_load(&db->shared->transfers) == 0
               ? TAGS_OK
               : tags_fail(TAGS_BUSY, "regions cannot be set during a backup to another region");
}

tags_status rules_allow_region(const struct annex *annex, const char *region)
{
    struct rule_list list;
    bool restricted = false;
    TRY(rules_load(annex, &list));
    for (size_t i = 0; i < list.count; i++) {
        restricted |= list.rules[i].kind == TAGKV_REGION;
    }
    return !restricted || rule_for(&list, (tagkv_term){TAGKV_REGION, region}) != NULL
               ? TAGS_OK
               : refuse_region("a namespace", region);
}

/* Every record that names regions must be under this one's heading, so two counts tell. */
static tags_status annex_allows(tagkv_txn *txn, const struct annex *annex, void *region)
{
    (void)txn;
    tags_veil veil = veil_of_term(annex, (tagkv_term){TAGKV_REGION, region});
    struct tally tally;
    tags_id heading;
    uint64_t allowed = 0;
    TRY(rules_allow_region(annex, region));
    TRY(tally_get(annex, &tally));
    TRY(heading_open(annex, annex->id, tags_veiled(annex->type, &veil), false, &heading));
    TRY(count_edges(annex->group, heading, &allowed));
    return allowed >= tally.restricted ? TAGS_OK : refuse_region("a record", region);
}

tags_status store_allows_region(tagkv_txn *txn, const char *region)
{
    return annex_each(txn, annex_allows, (void *)region);
}

/* ---- Changing them ---- */

/* The rules of a kind that go, all or that for one text, and those that come. */
struct amendment {
    tagkv_kind kind;
    const char *only;
    const char *const *texts;
    size_t count;
    uint64_t ttl_ms;
};

static tags_status rewrite(const struct annex *annex, const struct amendment *amendment,
                           struct stored_rule *rules)
{
    struct rule_list old;
    struct rule_list made = {rules, 0};
    TRY(rules_load(annex, &old));
    for (size_t i = 0; i < old.count; i++) {
        if (old.rules[i].kind != amendment->kind ||
            (amendment->only != NULL && !text_same(old.rules[i].text, amendment->only))) {
            rules[made.count++] = old.rules[i];
        }
    }
    for (size_t i = 0; i < amendment->count; i++) {
        if (rule_for(&made, (tagkv_term){amendment->kind, amendment->texts[i]}) != NULL) {
            continue;
        }
        if (made.count == TAGKV_MAX_RULES) {
            return tags_fail(TAGS_LIMIT, "a namespace has at most %d rules", TAGKV_MAX_RULES);
        }
        rules[made.count] = (struct stored_rule){amendment->ttl_ms, amendment->kind, ""};
        stpncpy(rules[made.count++].text, amendment->texts[i], TAGKV_MAX_TEXT);
    }
    tags_label label = annex_label(annex, ANNEX_RULES);
    return made.count == 0 ? edge_remove(annex->group, annex->id, label)
                           : leaf_put(annex->group, annex->id, label, RULES_MAGIC, rules,
                                      made.count * sizeof *rules);
}

static tags_status note_amendment(tagkv_txn *txn, const struct amendment *amendment)
{
    tags_id ns = txn->db->keys;
    if (amendment->kind == TAGKV_PURPOSE) {
        return audit_rule(txn, ns, "time to live %" PRIu64 " ms%s%s", amendment->ttl_ms,
                          amendment->only[0] != '\0' ? " for " : "", amendment->only);
    }
    TRY(audit_rule(txn, ns, "regions cleared"));
    for (size_t i = 0; i < amendment->count; i++) {
        TRY(audit_rule(txn, ns, "region %s allowed", amendment->texts[i]));
    }
    return TAGS_OK;
}

static tags_status amend_in(tagkv_txn *txn, void *amendment)
{
    struct annex annex;
    struct policy policy;
    TRY(((struct amendment *)amendment)->kind == TAGKV_REGION ? check_no_transfer(txn->db)
                                                              : TAGS_OK);
    TRY(annex_open(txn, true, &annex));
    struct stored_rule *rules = malloc(TAGKV_MAX_RULES * sizeof *rules);
    tags_status status = rules != NULL ? rewrite(&annex, amendment, rules) : out_of_memory();
    free(rules);
    TRY(status);
    TRY(note_amendment(txn, amendment));
    TRY(office_policy(txn, &policy));
    return rules_allow_region(&annex, policy.region);
}

static tags_status amend(tagkv *owner, tags_bytes name, struct amendment *amendment)
{
    tagkv_txn txn;
    tags_id ns = no_id();
    TRY(require_owner(owner));
    TRY(tagkv_begin(owner, &txn));
    tags_status status = catalog_find(&txn, name, &ns);
    return txn_finish(&txn, status == TAGS_OK ? txn_visit(&txn, ns, amend_in, amendment) : status);
}

tags_status tagkv_set_ttl(tagkv *owner, tags_bytes ns, const char *purpose, uint64_t ttl_ms)
{
    const char *text = purpose != NULL ? purpose : "";
    TRY(purpose != NULL ? text_check(purpose, "purpose") : TAGS_OK);
    return amend(owner, ns, &(struct amendment){TAGKV_PURPOSE, text, &text, ttl_ms != 0, ttl_ms});
}

tags_status tagkv_set_regions(tagkv *owner, tags_bytes ns, const char *const *regions, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        TRY(text_check(regions[i], "region"));
    }
    return amend(owner, ns, &(struct amendment){TAGKV_REGION, NULL, regions, count, 0});
}

tags_status tagkv_txn_list_rules(tagkv_txn *txn, tagkv_rule_visitor *visit, void *context)
{
    struct permit permit;
    struct annex annex;
    struct rule_list list;
    TRY(audit_settle(txn, gate_pass(txn, TAGKV_MAY_READ | TAGKV_MAY_WRITE | TAGKV_MAY_MANAGE,
                                    TAGKV_ACT_LIST, &permit)));
    TRY(annex_open(txn, false, &annex));
    TRY(rules_load(&annex, &list));
    for (size_t i = 0; i < list.count; i++) {
        const struct stored_rule *rule = &list.rules[i];
        TRY(visit(context, (tagkv_term){(tagkv_kind)rule->kind, rule->text}, rule->ttl_ms));
    }
    return TAGS_OK;
}
