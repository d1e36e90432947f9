#include "protocol/reply.h"

#include <stdio.h>

#include "cli/escape.h"

enum {
    HEADER_ROOM = 24, /* a type, a sign, 19 digits and CRLF */
    ERROR_SIZE = 1024,
    CHARGE_BYTES =
        16 << 10 /* the first so many are free, so that a receipt or an error always fits */
};

static bool charge(replies *out, size_t total)
{
    size_t due = total / CHARGE_BYTES * CHARGE_BYTES;
    if (due <= out->charged) {
        return true;
    }
    size_t more = due - out->charged;
    size_t spent = atomic_load(&out->budget->spent);
    do {
        if (spent + more > out->budget->most) {
            return false;
        }
    } while (!atomic_compare_exchange_weak(&out->budget->spent, &spent, spent + more));
    out->charged = due;
    return true;
}

void reply_refund(replies *out)
{
    if (out->charged > 0) {
        atomic_fetch_sub(&out->budget->spent, out->charged);
        out->charged = 0;
    }
}

/* Returns where `size` bytes may be written, or NULL. */
static inline char *claim(replies *out, size_t size)
{
    if (out->status != TAGS_OK) {
        return NULL;
    }
    if (spool_size(&out->bytes) + size > out->limit) {
        out->status = TAGS_LIMIT;
        return NULL;
    }
    if (out->budget != NULL && !charge(out, spool_size(&out->bytes) + size)) {
        out->status = TAGS_BUSY;
        return NULL;
    }
    if (!spool_reserve(&out->bytes, size)) {
        out->status = TAGS_NO_MEMORY;
        return NULL;
    }
    return out->bytes.memory + out->bytes.end;
}

static inline void finish(replies *out, const char *end)
{
    out->bytes.end = (size_t)(end - out->bytes.memory);
}

static inline char *put_line_end(char *at)
{
    at[0] = '\r';
    at[1] = '\n';
    return at + 2;
}

/* printf would take longer over this than the store takes over a get. */
static inline char *put_header(char *at, char type, int64_t number)
{
    *at++ = type;
    if (number < 0) {
        *at++ = '-';
    }
    uint64_t magnitude = number < 0 ? -(uint64_t)number : (uint64_t)number;
    for (uint64_t rest = magnitude; rest >= 10; rest /= 10) {
        at++;
    }
    char *digit = at++;
    do {
        *digit-- = (char)('0' + magnitude % 10);
        magnitude /= 10;
    } while (magnitude > 0);
    return put_line_end(at);
}

static void add_header(replies *out, char type, int64_t number)
{
    char *at = claim(out, HEADER_ROOM);
    if (at != NULL) {
        finish(out, put_header(at, type, number));
    }
}

static inline void add_line(replies *out, char type, const char *text, size_t size)
{
    char *at = claim(out, size + 3);
    if (at != NULL) {
        *at = type;
        finish(out, put_line_end(mempcpy(at + 1, text, size)));
    }
}

void reply_retract(replies *out, size_t start)
{
    spool_truncate(&out->bytes, start);
    out->status = TAGS_OK;
}

void reply_raw(replies *out, tags_bytes encoded)
{
    char *at = claim(out, encoded.size);
    if (at != NULL && encoded.size > 0) {
        finish(out, mempcpy(at, encoded.data, encoded.size));
    }
}

void reply_status(replies *out, const char *word)
{
    add_line(out, '+', word, strlen(word));
}

void reply_error(replies *out, const char *format, va_list arguments)
{
    char text[ERROR_SIZE];
    char escaped[ERROR_SIZE * ESCAPE_GROWTH];
    vsnprintf(text, sizeof text, format, arguments);
    add_line(out, '-', escaped, escape(escaped, (tags_bytes){text, strlen(text)}, false));
}

void reply_integer(replies *out, int64_t number)
{
    add_header(out, ':', number);
}

void reply_bulk(replies *out, tags_bytes bytes)
{
    char *at = claim(out, HEADER_ROOM + bytes.size + 2);
    if (at != NULL) {
        at = put_header(at, '$', (int64_t)bytes.size);
        finish(out, put_line_end(bytes.size > 0 ? mempcpy(at, bytes.data, bytes.size) : at));
    }
}

void reply_string(replies *out, const char *string)
{
    if (string == NULL) {
        reply_null(out);
    } else {
        reply_bulk(out, (tags_bytes){string, strlen(string)});
    }
}

void reply_text(replies *out, tags_bytes text)
{
    if (!out->is_resp3) {
        reply_bulk(out, text);
        return;
    }
    add_header(out, '=', (int64_t)text.size + 4);
    reply_raw(out, (tags_bytes){"txt:", 4});
    reply_raw(out, text);
    reply_raw(out, (tags_bytes){"\r\n", 2});
}

static void add_null(replies *out, char resp2_type)
{
    if (out->is_resp3) {
        add_line(out, '_', "", 0);
    } else {
        add_line(out, resp2_type, "-1", 2);
    }
}

void reply_null(replies *out)
{
    add_null(out, '$');
}

void reply_null_array(replies *out)
{
    add_null(out, '*');
}

void reply_array(replies *out, size_t count)
{
    add_header(out, '*', (int64_t)count);
}

void reply_map(replies *out, size_t pairs)
{
    add_header(out, out->is_resp3 ? '%' : '*', (int64_t)(out->is_resp3 ? pairs : 2 * pairs));
}

void reply_insert(replies *out, size_t start, tags_bytes encoded)
{
    char *end = claim(out, encoded.size);
    if (end != NULL) {
        char *first = out->bytes.memory + out->bytes.start + start;
        memmove(first + encoded.size, first, (size_t)(end - first));
        memcpy(first, encoded.data, encoded.size);
        finish(out, end + encoded.size);
    }
}

static void insert_header(replies *out, size_t start, char type, size_t number)
{
    char header[HEADER_ROOM];
    char *end = put_header(header, type, (int64_t)number);
    reply_insert(out, start, (tags_bytes){header, (size_t)(end - header)});
}

void reply_wrap(replies *out, size_t start)
{
    insert_header(out, start, '$', spool_size(&out->bytes) - start);
    reply_raw(out, (tags_bytes){"\r\n", 2});
}

void reply_enclose(replies *out, size_t start, size_t count)
{
    insert_header(out, start, '*', count);
}
