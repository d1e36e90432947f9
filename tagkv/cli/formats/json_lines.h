/*
 * Reads one JSON object from each line. One yajl parser takes all the lines as a stream of values,
 * so that a line costs no allocation; each is checked to end exactly where its object does.
 */
#ifndef TAGKV_CLI_FORMATS_JSON_LINES_H
#define TAGKV_CLI_FORMATS_JSON_LINES_H

#include <yajl/yajl_parse.h>

#include "importer.h"

typedef struct json_lines {
    importer *from;
    yajl_handle parser;
    tags_bytes line;   /* being parsed, without the white space around it */
    size_t object_end; /* a callback sets it to json_lines_offset when the line's object closes */
} json_lines;

/* Calls `take` after each line. A callback that stops the parser reports why, unless the object has
 * closed. */
bool json_lines_read(json_lines *lines, const yajl_callbacks *callbacks,
                     bool (*take)(void *context), void *context);

/* For callbacks: where in the line the latest token ends. */
static inline size_t json_lines_offset(const json_lines *lines)
{
    return yajl_get_bytes_consumed(lines->parser);
}

/* Refuses half a surrogate pair between `start` and the latest token's end: yajl reads it as '?'.
 */
bool json_lines_check_surrogates(const json_lines *lines, size_t start);

/* Reports a fault in the line. Returns false, which also makes yajl stop. */
#define JSON_LINES_REFUSE(lines, ...)                                                              \
    input_report(&(lines)->from->in, (lines)->from->in.line_number, __VA_ARGS__)

#endif
