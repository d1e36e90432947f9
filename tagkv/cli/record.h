/* Parses one line of JSON Lines into a key and a value. */
#ifndef TAGKV_CLI_RECORD_H
#define TAGKV_CLI_RECORD_H

#include <tags/tags.h>

#include "buffer.h"

/* Where bytes lie in a buffer, which may move as it grows. */
typedef struct span {
    size_t offset;
    size_t size;
} span;

typedef struct record {
    span key;
    span value;
} record;

typedef struct record_parser record_parser;

typedef enum record_result {
    RECORD_PAIR,
    RECORD_BLANK,
    RECORD_BAD
} record_result;

/* The parser appends keys and values to `decoded`. Returns NULL if memory ran out. */
record_parser *record_parser_create(buffer *decoded);
void record_parser_destroy(record_parser *parser);

/* After RECORD_BAD the parser can only be asked for the cause, and destroyed. */
record_result record_parse(record_parser *parser, tags_bytes line, record *pair);
const char *record_cause(const record_parser *parser);

#endif
