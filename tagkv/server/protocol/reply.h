/* Writes replies, in RESP2 or RESP3. A failure is noted, so that a run of calls is checked once. */
#ifndef TAGKV_SERVER_REPLY_H
#define TAGKV_SERVER_REPLY_H

#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>

#include "protocol/spool.h"

/* Bounds the replies that several threads are building. */
typedef struct reply_budget {
    atomic_size_t spent;
    size_t most;
} reply_budget;

typedef struct replies {
    spool bytes;
    bool is_resp3;
    size_t limit;         /* that `bytes` may not pass */
    tags_status status;   /* TAGS_LIMIT, TAGS_NO_MEMORY or, of the budget, TAGS_BUSY once something
                             could not be added */
    reply_budget *budget; /* or NULL */
    size_t charged;       /* to that */
} replies;

/* Starts a reply of at most `most` bytes. Returns where it starts. */
static inline size_t reply_begin(replies *out, size_t most)
{
    out->limit = spool_size(&out->bytes) + most;
    out->status = TAGS_OK;
    return spool_size(&out->bytes);
}

/* Gives back all that has been charged to the budget. */
void reply_refund(replies *out);

/* Takes back all from `start` on, and any failure. */
void reply_retract(replies *out, size_t start);

/* Bytes that are RESP already. */
void reply_raw(replies *out, tags_bytes encoded);

/* One of our own words, such as "OK". */
void reply_status(replies *out, const char *word);

/* The text starts with a code such as "ERR". Whatever it quotes is escaped, and stays one line. */
__attribute__((format(printf, 2, 0))) void reply_error(replies *out, const char *format,
                                                       va_list arguments);

void reply_integer(replies *out, int64_t number);
void reply_bulk(replies *out, tags_bytes bytes);

/* A bulk string, or for NULL a null. */
void reply_string(replies *out, const char *string);

/* Text for people, which RESP3 marks as such. */
void reply_text(replies *out, tags_bytes text);

void reply_null(replies *out);
void reply_null_array(replies *out);

static inline void reply_value(replies *out, tags_bytes value, bool found)
{
    if (found) {
        reply_bulk(out, value);
    } else {
        reply_null(out);
    }
}

/* Each is followed by its elements. In RESP2, a map is an array of names and values. */
void reply_array(replies *out, size_t count);
void reply_map(replies *out, size_t pairs);

/* Puts RESP before all that has been written since `start`. */
void reply_insert(replies *out, size_t start, tags_bytes encoded);

/* Makes a bulk string of the raw bytes that have been written since `start`. */
void reply_wrap(replies *out, size_t start);

/* Makes an array of the `count` elements that have been written since `start`. */
void reply_enclose(replies *out, size_t start, size_t count);

#endif
