/* The verbs that get and set whole values. */
#include <stdlib.h>

#include "verbs/expiry.h"
#include "verbs/table.h"

enum {
    GETS_AT_ONCE = 64,
    BYTES_AT_ONCE = 256 << 10
};

static tags_status answer_with_value(call *asked, bool *found)
{
    tags_bytes value;
    TRY(call_get(asked, asked->arguments[1], &value, found));
    reply_value(asked->out, value, *found);
    return TAGS_OK;
}

static tags_status run_get(call *asked)
{
    bool found = false;
    return answer_with_value(asked, &found);
}

static tags_status run_getdel(call *asked)
{
    bool found = false;
    TRY(answer_with_value(asked, &found));
    tagkv_change removal = {.key = asked->arguments[1], .remove = true};
    return found ? call_write(asked, &removal, 1, NULL) : TAGS_OK;
}

static tags_status run_mget(call *asked)
{
    reply_array(asked->out, asked->count - 1);
    for (size_t done = 1, count = 0; done < asked->count; done += count) {
        tagkv_pair pairs[GETS_AT_ONCE];
        count = asked->count - done < GETS_AT_ONCE ? asked->count - done : GETS_AT_ONCE;
        for (size_t i = 0; i < count; i++) {
            pairs[i] = (tagkv_pair){.key = asked->arguments[done + i]};
        }
        TRY(tagkv_txn_get_some(asked->txn, pairs, count, BYTES_AT_ONCE, &count));
        for (size_t i = 0; i < count; i++) {
            reply_value(asked->out, pairs[i].value, pairs[i].found);
        }
        TRY(asked->out->status);
        tagkv_txn_release(asked->txn);
    }
    return TAGS_OK;
}

/* ---- SET's options, some of which GETEX has too ---- */

typedef struct set_options {
    bool if_absent;
    bool if_present;
    bool returns_old;
    bool is_timeless; /* KEEPTTL or PERSIST */
    const tags_bytes *time;
    time_form form;
} set_options;

static bool parse_options(const call *asked, bool is_set, set_options *chosen)
{
    for (size_t i = is_set ? 3 : 2; i < asked->count; i++) {
        tags_bytes option = asked->arguments[i];
        time_form form = IN_SECONDS;
        if (is_set && is_word(option, "nx")) {
            chosen->if_absent = true;
        } else if (is_set && is_word(option, "xx")) {
            chosen->if_present = true;
        } else if (is_set && is_word(option, "get")) {
            chosen->returns_old = true;
        } else if (is_word(option, is_set ? "keepttl" : "persist")) {
            chosen->is_timeless = true;
        } else if (expiry_is_option(option, &form) && i + 1 < asked->count &&
                   (chosen->time == NULL || chosen->form == form)) {
            chosen->form = form;
            chosen->time = &asked->arguments[++i];
        } else {
            return false;
        }
    }
    return !(chosen->if_absent && chosen->if_present) &&
           !(chosen->is_timeless && chosen->time != NULL);
}

static tags_status set(call *asked, tags_bytes value, const set_options *chosen)
{
    tagkv_change change = {.key = asked->arguments[1], .value = value};
    tagkv_metadata metadata = fresh_expiry;
    if (chosen->time != NULL &&
        !expiry_parse(asked, chosen->form, *chosen->time, &metadata.expires_ms)) {
        return TAGS_OK;
    }
    bool found = false;
    if (chosen->returns_old) {
        TRY(answer_with_value(asked, &found));
    } else if (chosen->if_absent || chosen->if_present) {
        TRY(call_get_record(asked, change.key, &(tagkv_record){0}, &found));
    }
    if (found ? chosen->if_absent : chosen->if_present) {
        if (!chosen->returns_old) {
            reply_null(asked->out);
        }
        return TAGS_OK;
    }
    TRY(call_write(asked, &change, 1, chosen->is_timeless ? NULL : &metadata));
    return chosen->returns_old ? TAGS_OK : answer_ok(asked);
}

static tags_status run_set(call *asked)
{
    set_options chosen = {0};
    return parse_options(asked, true, &chosen) ? set(asked, asked->arguments[2], &chosen)
                                               : refuse_syntax(asked);
}

static tags_status run_setex(call *asked)
{
    return set(asked, asked->arguments[3],
               &(set_options){.time = &asked->arguments[2], .form = IN_SECONDS});
}

static tags_status run_psetex(call *asked)
{
    return set(asked, asked->arguments[3],
               &(set_options){.time = &asked->arguments[2], .form = IN_MILLISECONDS});
}

static tags_status run_getset(call *asked)
{
    return set(asked, asked->arguments[2], &(set_options){.returns_old = true});
}

static tags_status run_getex(call *asked)
{
    set_options chosen = {0};
    if (!parse_options(asked, false, &chosen)) {
        return refuse_syntax(asked);
    }
    tagkv_record record;
    tags_status status = tagkv_txn_get_record(asked->txn, asked->arguments[1], true, &record);
    if (status == TAGS_NOT_FOUND) {
        reply_null(asked->out);
        return TAGS_OK;
    }
    TRY(status);
    tagkv_metadata metadata = {.expires_ms = TAGKV_NEVER};
    if (chosen.time != NULL &&
        !expiry_parse(asked, chosen.form, *chosen.time, &metadata.expires_ms)) {
        return TAGS_OK;
    }
    reply_bulk(asked->out, record.value);
    bool changes = chosen.time != NULL || (chosen.is_timeless && record.expires_ms != TAGKV_NEVER);
    return changes ? call_amend(asked, asked->arguments[1], &metadata) : TAGS_OK;
}

/* ---- Several at once ---- */

static tags_status set_pairs(call *asked)
{
    size_t count = asked->count / 2;
    tagkv_change *changes = calloc(count + 1, sizeof *changes);
    if (changes == NULL) {
        return TAGS_NO_MEMORY;
    }
    for (size_t i = 0; i < count; i++) {
        changes[i].key = asked->arguments[2 * i + 1];
        changes[i].value = asked->arguments[2 * i + 2];
    }
    tags_status status = call_write(asked, changes, count, &fresh_expiry);
    free(changes);
    return status;
}

static tags_status run_mset(call *asked)
{
    if (asked->count % 2 == 0) {
        return refuse_arity(asked);
    }
    TRY(set_pairs(asked));
    return answer_ok(asked);
}

static tags_status run_msetnx(call *asked)
{
    if (asked->count % 2 == 0) {
        return refuse_arity(asked);
    }
    for (size_t i = 1; i < asked->count; i += 2) {
        bool found = false;
        TRY(call_get_record(asked, asked->arguments[i], &(tagkv_record){0}, &found));
        if (found) {
            return answer_integer(asked, 0);
        }
    }
    TRY(set_pairs(asked));
    return answer_integer(asked, 1);
}

const verb string_verbs[] = {
    {"get", run_get, 2, VERB_READS, ONE_KEY, 0},
    {"mget", run_mget, -2, VERB_READS, ALL_KEYS, 0},
    {"getdel", run_getdel, 2, VERB_WRITES, ONE_KEY, 0},
    {"getex", run_getex, -2, VERB_WRITES, ONE_KEY, 0},
    {"getset", run_getset, 3, VERB_WRITES, ONE_KEY, 0},
    {"set", run_set, -3, VERB_WRITES, ONE_KEY, 0},
    {"setex", run_setex, 4, VERB_WRITES, ONE_KEY, 0},
    {"psetex", run_psetex, 4, VERB_WRITES, ONE_KEY, 0},
    {"setnx", run_msetnx, 3, VERB_WRITES, ONE_KEY, 0},
    {"mset", run_mset, -3, VERB_WRITES, {1, -1, 2}, 0},
    {"msetnx", run_msetnx, -3, VERB_WRITES, {1, -1, 2}, 0},
    {0},
};
