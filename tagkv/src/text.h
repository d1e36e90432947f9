/* The texts that name subjects, terms and principals. */
#ifndef TAGKV_TEXT_H
#define TAGKV_TEXT_H

#include "layout.h"

/* `what` is for the message, which leaves the text out since it may be logged. */
tags_status text_check(const char *text, const char *what);

/* Without regard to ASCII case, whatever the locale. */
bool text_same(const char *one, const char *other);

/* Copies a text in lower case, without its NUL, and returns its size. */
size_t text_fold(const char *text, char folded[TAGKV_MAX_TEXT]);

/* Whether stored bytes end with a NUL, so that they can be read as a string. */
static inline bool text_is_closed(const char *text, size_t size)
{
    return size > 0 && text[size - 1] == '\0';
}

#endif
