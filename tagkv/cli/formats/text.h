/* Text in runs of bytes: its encoding, its edges, and the names of columns and fields. */
#ifndef TAGKV_CLI_FORMATS_TEXT_H
#define TAGKV_CLI_FORMATS_TEXT_H

#include "buffer.h"

enum {
    /* Escapes can make text six times as long. Beyond this, only base64 is sure to fit a line. */
    TEXT_MAX_SIZE = 256 << 20
};

/* Returns the first byte that is not UTF-8, or NULL. */
const uint8_t *text_first_error(tags_bytes bytes);

static inline tags_bytes text_of(const char *string)
{
    return (tags_bytes){string, strlen(string)};
}

/* The same bytes, with a `data` that is not NULL. */
static inline tags_bytes text_or_empty(tags_bytes bytes)
{
    return bytes.size > 0 ? bytes : text_of("");
}

static inline bool text_equals(tags_bytes one, tags_bytes other)
{
    return one.size == other.size && (one.size == 0 || memcmp(one.data, other.data, one.size) == 0);
}

static inline bool text_is(tags_bytes text, const char *string)
{
    return text_equals(text, text_of(string));
}

/* Removes `prefix` from the start of the text, if it is there. */
static inline bool text_take(tags_bytes *text, const char *prefix)
{
    size_t size = strlen(prefix);
    if (text->size < size || memcmp(text->data, prefix, size) != 0) {
        return false;
    }
    *text = (tags_bytes){(const char *)text->data + size, text->size - size};
    return true;
}

static inline bool text_take_byte_order_mark(tags_bytes *text)
{
    return text_take(text, "\xef\xbb\xbf");
}

/* Removes the text up to its first separator, and that; returns what came before it. */
tags_bytes text_take_until(tags_bytes *text, const char *separators);

/* Without Unicode's white space at either end. */
tags_bytes text_trim(tags_bytes text);

typedef enum name_match {
    NAME_DIFFERS,
    NAME_IN_OTHER_CASE,
    NAME_EXACT
} name_match;

name_match text_match_name(tags_bytes name, tags_bytes wanted);

/* Names for a message, as in "'id', 'name'", cut short if there are many. Zeroed, it is empty. */
typedef struct name_list {
    char text[2048];
    size_t size;
    bool is_cut;
} name_list;

void name_list_add(name_list *list, tags_bytes name);

#endif
