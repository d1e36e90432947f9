/* All the verbs, and the checks that a request passes before its verb sees it. */
#ifndef TAGKV_SERVER_TABLE_H
#define TAGKV_SERVER_TABLE_H

#include "verbs/call.h"

/* Each file's own. They end with a verb that has no name. */
extern const verb string_verbs[], edit_verbs[], key_verbs[], expiry_verbs[], keyspace_verbs[],
    flush_verbs[], multi_verbs[], session_verbs[], info_verbs[], record_verbs[], rights_verbs[],
    guest_verbs[];

/* Must come before the rest. */
void verbs_index(void);

/* In the order of their names. */
const verb *const *verbs_all(size_t *count);

/* NULL if there is none. */
const verb *verb_named(tags_bytes name);

/*
 * Makes a call of a request, which it may rearrange. Returns false, with the error as its reply, if
 * the verb is unknown or not for this client, or its arguments cannot be right.
 */
bool verb_resolve(call *asked, request *next);

#endif
