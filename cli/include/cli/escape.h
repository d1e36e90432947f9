/* Keeps stored bytes from acting on a terminal. */
#ifndef TAGS_CLI_ESCAPE_H
#define TAGS_CLI_ESCAPE_H

#include <stdbool.h>
#include <stddef.h>

#include <tags/tags.h>

enum {
    ESCAPE_GROWTH = 4
}; /* the most bytes that one byte can become */

/*
 * Copies text, with \xNN for each byte that is not UTF-8 or is part of a control character;
 * `keep_layout` spares newlines and tabs. Returns the size written, and adds no NUL.
 */
size_t escape(char *escaped, tags_bytes text, bool keep_layout);

typedef struct excerpt {
    char text[512];
} excerpt;

/* The start of some bytes, escaped, as a string for a message. */
excerpt excerpt_of(tags_bytes bytes);

#endif
