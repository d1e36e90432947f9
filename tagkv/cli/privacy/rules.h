/* A namespace's default times to live and its regions, as options and as output. */
#ifndef TAGKV_CLI_PRIVACY_RULES_H
#define TAGKV_CLI_PRIVACY_RULES_H

#include "options.h"
#include "printer.h"

typedef struct rule_changes {
    bool sets_ttl;
    uint64_t ttl_ms;    /* 0 removes the rule */
    text_list purposes; /* that it is for; with none, the namespace */
    bool sets_regions;
    text_list regions;
} rule_changes;

bool rules_given(const invocation *call);

/* These report their failures. */
bool rules_parse(const invocation *call, rule_changes *changes);
bool rules_apply(tagkv *owner, tags_bytes ns, const rule_changes *changes);
bool rules_print(printer *to, tagkv_txn *txn, tags_bytes ns);

/* `tagkv ns rules`. */
bool rules_list(const invocation *call);

#endif
