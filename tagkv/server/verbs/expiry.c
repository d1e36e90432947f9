/* EXPIRE, TTL and their kin. */
#include "verbs/expiry.h"

#include "cli/escape.h"
#include "verbs/table.h"

static bool counts_seconds(time_form form)
{
    return form == IN_SECONDS || form == AT_SECOND;
}

static int64_t origin_ms(call *asked, time_form form)
{
    return form == IN_SECONDS || form == IN_MILLISECONDS ? (int64_t)tagkv_txn_time(asked->txn) : 0;
}

bool expiry_is_option(tags_bytes option, time_form *form)
{
    static const char *const names[] = {[IN_SECONDS] = "ex",
                                        [IN_MILLISECONDS] = "px",
                                        [AT_SECOND] = "exat",
                                        [AT_MILLISECOND] = "pxat"};
    for (time_form each = IN_SECONDS; each <= AT_MILLISECOND; each++) {
        if (is_word(option, names[each])) {
            *form = each;
            return true;
        }
    }
    return false;
}

static bool parse_time(call *asked, time_form form, tags_bytes number, int64_t least, int64_t *ms)
{
    if (!parse_integer(number, ms)) {
        refuse_integer(asked);
        return false;
    }
    if (*ms < least || __builtin_mul_overflow(*ms, counts_seconds(form) ? 1000 : 1, ms) ||
        __builtin_add_overflow(*ms, origin_ms(asked, form), ms)) {
        refuse(asked, "ERR invalid expire time in '%s' command", asked->verb->name);
        return false;
    }
    return true;
}

bool expiry_parse(call *asked, time_form form, tags_bytes number, uint64_t *expires_ms)
{
    int64_t ms = 0;
    bool is_valid = parse_time(asked, form, number, 1, &ms);
    *expires_ms = (uint64_t)ms;
    return is_valid;
}

typedef struct conditions {
    bool if_none;
    bool if_some;
    bool if_later;
    bool if_sooner;
} conditions;

static bool parse_conditions(call *asked, conditions *only)
{
    for (size_t i = 3; i < asked->count; i++) {
        tags_bytes option = asked->arguments[i];
        bool *flag = is_word(option, "nx")   ? &only->if_none
                     : is_word(option, "xx") ? &only->if_some
                     : is_word(option, "gt") ? &only->if_later
                     : is_word(option, "lt") ? &only->if_sooner
                                             : NULL;
        if (flag == NULL) {
            refuse(asked, "ERR Unsupported option %s", excerpt_of(option).text);
            return false;
        }
        *flag = true;
    }
    bool none_clashes = only->if_none && (only->if_some || only->if_later || only->if_sooner);
    if (none_clashes || (only->if_later && only->if_sooner)) {
        refuse(asked, "ERR %s options at the same time are not compatible",
               none_clashes ? "NX and XX, GT or LT" : "GT and LT");
        return false;
    }
    return true;
}

static tags_status expire(call *asked, time_form form)
{
    conditions only = {0};
    int64_t ms = 0;
    if (!parse_conditions(asked, &only) ||
        !parse_time(asked, form, asked->arguments[2], INT64_MIN, &ms)) {
        return TAGS_OK;
    }
    tagkv_record record;
    bool found = false;
    TRY(call_get_record(asked, asked->arguments[1], &record, &found));
    uint64_t expires_ms = ms > 0 ? (uint64_t)ms : 1; /* 0 would keep the record's */
    if (!found || (only.if_none && record.expires_ms != TAGKV_NEVER) ||
        (only.if_some && record.expires_ms == TAGKV_NEVER) ||
        (only.if_later && expires_ms <= record.expires_ms) ||
        (only.if_sooner && expires_ms >= record.expires_ms)) {
        return answer_integer(asked, 0);
    }
    TRY(call_amend(asked, asked->arguments[1], &(tagkv_metadata){.expires_ms = expires_ms}));
    return answer_integer(asked, 1);
}

static tags_status tell_expiry(call *asked, time_form form)
{
    tagkv_record record;
    bool found = false;
    TRY(call_get_record(asked, asked->arguments[1], &record, &found));
    if (!found || record.expires_ms == TAGKV_NEVER) {
        return answer_integer(asked, found ? -1 : -2);
    }
    uint64_t origin = (uint64_t)origin_ms(asked, form);
    uint64_t ms = record.expires_ms > origin ? record.expires_ms - origin : 0;
    ms = ms < INT64_MAX ? ms : INT64_MAX;
    return answer_integer(asked, (int64_t)(counts_seconds(form) ? (ms + 500) / 1000 : ms));
}

static tags_status run_expire(call *asked)
{
    return expire(asked, IN_SECONDS);
}

static tags_status run_pexpire(call *asked)
{
    return expire(asked, IN_MILLISECONDS);
}

static tags_status run_expireat(call *asked)
{
    return expire(asked, AT_SECOND);
}

static tags_status run_pexpireat(call *asked)
{
    return expire(asked, AT_MILLISECOND);
}

static tags_status run_ttl(call *asked)
{
    return tell_expiry(asked, IN_SECONDS);
}

static tags_status run_pttl(call *asked)
{
    return tell_expiry(asked, IN_MILLISECONDS);
}

static tags_status run_expiretime(call *asked)
{
    return tell_expiry(asked, AT_SECOND);
}

static tags_status run_pexpiretime(call *asked)
{
    return tell_expiry(asked, AT_MILLISECOND);
}

static tags_status run_persist(call *asked)
{
    tagkv_record record;
    bool found = false;
    TRY(call_get_record(asked, asked->arguments[1], &record, &found));
    if (!found || record.expires_ms == TAGKV_NEVER) {
        return answer_integer(asked, 0);
    }
    TRY(call_amend(asked, asked->arguments[1], &(tagkv_metadata){.expires_ms = TAGKV_NEVER}));
    return answer_integer(asked, 1);
}

const verb expiry_verbs[] = {
    {"expire", run_expire, -3, VERB_WRITES, ONE_KEY, 0},
    {"pexpire", run_pexpire, -3, VERB_WRITES, ONE_KEY, 0},
    {"expireat", run_expireat, -3, VERB_WRITES, ONE_KEY, 0},
    {"pexpireat", run_pexpireat, -3, VERB_WRITES, ONE_KEY, 0},
    {"persist", run_persist, 2, VERB_WRITES, ONE_KEY, 0},
    {"ttl", run_ttl, 2, VERB_READS, ONE_KEY, 0},
    {"pttl", run_pttl, 2, VERB_READS, ONE_KEY, 0},
    {"expiretime", run_expiretime, 2, VERB_READS, ONE_KEY, 0},
    {"pexpiretime", run_pexpiretime, 2, VERB_READS, ONE_KEY, 0},
    {0},
};
