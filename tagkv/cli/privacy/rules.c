#include "rules.h"

#include "cli/report.h"
#include "formats/times.h"
#include "scope.h"
#include "workspace.h"

bool rules_given(const invocation *call)
{
    return option_value(call, &ttl_option) != NULL || option_value(call, &purpose_option) != NULL ||
           option_value(call, &region_option) != NULL || option_value(call, &clear_option) != NULL;
}

bool rules_parse(const invocation *call, rule_changes *changes)
{
    const char *ttl = option_value(call, &ttl_option);
    const char *cleared = option_value(call, &clear_option);
    *changes = (rule_changes){.sets_ttl = ttl != NULL};
    if (!option_texts(call, &purpose_option, &changes->purposes) ||
        !option_texts(call, &region_option, &changes->regions)) {
        return false;
    }
    if (changes->purposes.count > 0 && ttl == NULL) {
        return report("in ns, --purpose says what a --ttl is for; give one");
    }
    if (cleared != NULL && strcmp(cleared, "region") != 0) {
        return report("in ns, --clear takes only 'region'; '--ttl none' removes a time to live");
    }
    changes->sets_regions = cleared != NULL || changes->regions.count > 0;
    return ttl == NULL || strcmp(ttl, "none") == 0 ||
           option_period(call, &ttl_option, &changes->ttl_ms);
}

/* Regions come first, since those may be refused. */
bool rules_apply(tagkv *owner, tags_bytes ns, const rule_changes *changes)
{
    const text_list *purposes = &changes->purposes;
    tags_status status = TAGS_OK;
    if (changes->sets_regions) {
        status = tagkv_set_regions(owner, ns, changes->regions.texts, changes->regions.count);
    }
    if (status == TAGS_OK && changes->sets_ttl && purposes->count == 0) {
        status = tagkv_set_ttl(owner, ns, NULL, changes->ttl_ms);
    }
    for (size_t i = 0; status == TAGS_OK && i < purposes->count; i++) {
        status = tagkv_set_ttl(owner, ns, purposes->texts[i], changes->ttl_ms);
    }
    return succeeded(status);
}

typedef struct rule_printer {
    printer *to;
    tags_bytes ns;
} rule_printer;

static tags_status print_rule(void *context, tagkv_term term, uint64_t ttl_ms)
{
    const rule_printer *rules = context;
    bool is_region = term.kind == TAGKV_REGION;
    printer_bytes(rules->to, "namespace", rules->ns);
    printer_text(rules->to, "region", is_region ? term.text : NULL);
    printer_text(rules->to, "ttl", is_region ? NULL : period_format(ttl_ms).text);
    printer_text(rules->to, "purpose", is_region || *term.text == '\0' ? NULL : term.text);
    printer_end_row(rules->to);
    return TAGS_OK;
}

bool rules_print(printer *to, tagkv_txn *txn, tags_bytes ns)
{
    return succeeded(tagkv_txn_list_rules(txn, print_rule, &(rule_printer){to, ns}));
}

bool rules_list(const invocation *call)
{
    static const char *const columns[] = {"namespace", "region", "ttl", "purpose", NULL};
    workspace work = {.call = call};
    scope covered = {0};
    printer to;
    bool ok = printer_open(&to, style_asked_for(call, STYLE_TABLE)) &&
              workspace_begin(&work, STORE_READ) && scope_add_all(&covered, work.owner);
    printer_name_columns(&to, columns);
    tags_bytes ns;
    for (size_t at = 0; ok && scope_next(&covered, &at, &ns);) {
        ok = workspace_enter(&work, ns, false) && rules_print(&to, &work.txn, ns);
    }
    scope_free(&covered);
    return printer_close(&to, workspace_close(&work) && ok);
}
