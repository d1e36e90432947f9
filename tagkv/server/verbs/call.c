#include "verbs/call.h"

#include <stdlib.h>

#include "cli/escape.h"
#include "cli/report.h"

enum {
    FEW_CHANGES = 64,
    QUIET_US = 10000000
};

/* ---- Failures ---- */

tags_status refuse(call *asked, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    reply_error(asked->out, format, arguments);
    va_end(arguments);
    return TAGS_OK;
}

tags_status refuse_syntax(call *asked)
{
    return refuse(asked, "ERR syntax error");
}

tags_status refuse_integer(call *asked)
{
    return refuse(asked, "ERR value is not an integer or out of range");
}

tags_status refuse_arity(call *asked)
{
    return refuse(asked, "%s wrong number of arguments for '%s' command",
                  asked->verb->kind == VERB_EXEC ? "EXECABORT Transaction discarded because of:"
                                                 : "ERR",
                  asked->verb->name);
}

tags_status refuse_subcommand(call *asked)
{
    return refuse(asked, "ERR unknown subcommand '%s' of '%s', or wrong number of arguments",
                  excerpt_of(asked->arguments[1]).text, asked->verb->name);
}

bool spoils_transaction(tags_status status)
{
    return status == TAGS_FULL || status == TAGS_NO_MEMORY || status == TAGS_IO ||
           status == TAGS_DAMAGED;
}

/* The library's own words name the store's file and places in it, which are not for tenants. */
static const char *words_for_tenant(tags_status status)
{
    switch (status) {
    case TAGS_FULL:
        return "the store is full; reads and deletes still work";
    case TAGS_IO:
        return "the store's device has failed";
    case TAGS_DAMAGED:
        return "the store is damaged";
    case TAGS_PENDING:
        return "deleted, but a reader keeps the bytes from being zeroed yet; try again";
    default:
        return tags_message();
    }
}

static void tell_operator(const char *cause)
{
    static _Atomic uint64_t next_us;
    uint64_t now_us = monotonic_us();
    if (now_us >= next_us) {
        next_us = now_us + QUIET_US;
        report("%s", cause);
    }
}

void refuse_for(call *asked, size_t start, tags_status status)
{
    tags_status room = asked->out->status;
    const char *cause = status == TAGS_NO_MEMORY ? "out of memory" : tags_message();
    if (spoils_transaction(status)) {
        tell_operator(cause);
    }
    if (status != TAGS_NO_MEMORY && (asked->user == NULL || !asked->user->is_owner)) {
        cause = words_for_tenant(status);
    }
    reply_retract(asked->out, start);
    reply_begin(asked->out, asked->host->limits.reply_bytes);
    if (room == TAGS_LIMIT) {
        refuse(asked, "ERR the reply would be over the limit of %zu bytes",
               asked->host->limits.reply_bytes);
    } else if (room == TAGS_BUSY) {
        refuse(asked, "ERR the server has no room for this reply beside the others; try again");
    } else {
        refuse(asked, "%s %s", status == TAGS_DENIED ? "NOPERM" : "ERR", cause);
    }
}

tags_status call_run(call *asked, verb_handler *handler)
{
    size_t start = reply_begin(asked->out, asked->host->limits.reply_bytes);
    tags_status status = handler(asked);
    status = status != TAGS_OK ? status : asked->out->status;
    if (status != TAGS_OK) {
        refuse_for(asked, start, status);
    }
    return status;
}

tags_status call_check_time(const call *asked)
{
    if (asked->deadline_us != 0 && monotonic_us() > asked->deadline_us) {
        return tags_fail(TAGS_LIMIT, "the transaction took too long, and was undone");
    }
    return TAGS_OK;
}

tags_status answer_ok(call *asked)
{
    reply_status(asked->out, "OK");
    return TAGS_OK;
}

tags_status answer_integer(call *asked, int64_t number)
{
    reply_integer(asked->out, number);
    return TAGS_OK;
}

/* ---- Arguments ---- */

/* Not strncasecmp, which follows the locale, and takes a NUL for the end. */
bool is_word(tags_bytes argument, const char *word)
{
    const char *letters = argument.data;
    for (size_t i = 0; i < argument.size; i++) {
        if (word[i] == '\0' || lower_case(letters[i]) != word[i]) {
            return false;
        }
    }
    return word[argument.size] == '\0';
}

bool parse_integer(tags_bytes argument, int64_t *number)
{
    const char *text = argument.data;
    bool is_negative = argument.size > 1 && text[0] == '-';
    if (argument.size == 0 || (text[is_negative] == '0' && argument.size > 1)) {
        return false;
    }
    *number = 0;
    for (size_t i = is_negative; i < argument.size; i++) {
        int digit = text[i] - '0';
        if (digit < 0 || digit > 9 || __builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, is_negative ? -digit : digit, number)) {
            return false;
        }
    }
    return true;
}

tags_status parse_text(tags_bytes argument, text_argument *copy)
{
    if (argument.size > TAGKV_MAX_TEXT || memchr(argument.data, '\0', argument.size) != NULL) {
        return tags_fail(TAGS_INVALID, "a name may have at most %d bytes, and no NUL",
                         TAGKV_MAX_TEXT);
    }
    *(char *)mempcpy(copy->text, argument.data, argument.size) = '\0';
    return TAGS_OK;
}

/* ---- The store ---- */

const tagkv_metadata fresh_expiry = {.expires_ms = TAGKV_BY_DEFAULT};

static tags_status note_presence(tags_status status, bool *found)
{
    *found = status == TAGS_OK;
    return status == TAGS_NOT_FOUND ? TAGS_OK : status;
}

tags_status call_get(call *asked, tags_bytes key, tags_bytes *value, bool *found)
{
    TRY(note_presence(tagkv_txn_get(asked->txn, key, value), found));
    *value = *found ? *value : (tags_bytes){"", 0};
    return TAGS_OK;
}

tags_status call_get_record(call *asked, tags_bytes key, tagkv_record *record, bool *found)
{
    return note_presence(tagkv_txn_get_record(asked->txn, key, false, record), found);
}

static tags_status write_with(tagkv_txn *txn, tagkv_change *changes, size_t count,
                              const tagkv_metadata *metadata)
{
    tagkv_metadata few[FEW_CHANGES];
    tagkv_metadata *each = count <= FEW_CHANGES ? few : calloc(count, sizeof *each);
    if (each == NULL) {
        return TAGS_NO_MEMORY;
    }
    each[0] = *metadata;
    for (size_t i = 1; i < count; i++) {
        each[i] = *metadata;
    }
    tags_status status = tagkv_txn_write_records(txn, changes, each, count);
    if (each != few) {
        free(each);
    }
    return status;
}

tags_status call_write(call *asked, tagkv_change *changes, size_t count,
                       const tagkv_metadata *metadata)
{
    TRY(asked->out->status); /* an old value that does not fit the reply is not to be lost */
    TRY(metadata != NULL ? write_with(asked->txn, changes, count, metadata)
                         : tagkv_txn_write(asked->txn, changes, count));
    for (size_t i = 0; i < count; i++) {
        if (!changes[i].remove || changes[i].found) {
            watch_touch(asked->host->watches, asked->user, changes[i].key);
        }
    }
    return TAGS_OK;
}

tags_status call_amend(call *asked, tags_bytes key, const tagkv_metadata *metadata)
{
    TRY(asked->out->status);
    TRY(tagkv_txn_amend(asked->txn, key, metadata));
    watch_touch(asked->host->watches, asked->user, key);
    return TAGS_OK;
}
