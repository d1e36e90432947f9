/*
 * One yajl parser reads all the lines as a stream of values, so that a line costs no allocation.
 * Each line must therefore be checked to end exactly where its object does.
 */
#include "record.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <yajl/yajl_parse.h>

#include <tags/tagkv.h>

#include "base64.h"
#include "cli/escape.h"
#include "utf8.h"

#define EXPECTED "expected an object such as {\"key\": \"...\", \"value\": \"...\"}"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define LITERAL(text)                                                                              \
    {                                                                                              \
        (text), sizeof(text) - 1                                                                   \
    }

typedef enum part {
    KEY,
    VALUE,
    PART_COUNT
} part;

typedef struct field {
    tags_bytes name;
    part part;
    bool is_base64;
} field;

static const field fields[] = {
    {LITERAL("key"), KEY, false},
    {LITERAL("value"), VALUE, false},
    {LITERAL("key_base64"), KEY, true},
    {LITERAL("value_base64"), VALUE, true},
};

static const size_t size_limits[PART_COUNT] = {TAGKV_MAX_KEY_SIZE, TAGKV_MAX_VALUE_SIZE};

typedef struct line_state {
    const field *current; /* the field whose value comes next */
    const field *given[PART_COUNT];
    span parts[PART_COUNT];
    size_t object_end; /* 0 until the object has closed */
} line_state;

struct record_parser {
    yajl_handle json;
    buffer *decoded;
    line_state line;
    char cause[1024];
};

static const char *name_of(const field *named)
{
    return named->name.data;
}

/* Records the cause. Returns false, which also makes yajl stop. */
__attribute__((format(printf, 2, 3))) static bool refuse(record_parser *parser, const char *format,
                                                         ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(parser->cause, sizeof parser->cause, format, arguments);
    va_end(arguments);
    return false;
}

/* ---- yajl's callbacks ---- */

static int on_wrong_type(void *context)
{
    record_parser *parser = context;
    if (parser->line.current == NULL) {
        return refuse(parser, EXPECTED);
    }
    return refuse(parser, "\"%s\" must be a string", name_of(parser->line.current));
}

static int on_boolean(void *context, int value)
{
    (void)value;
    return on_wrong_type(context);
}

static int on_number(void *context, const char *text, size_t size)
{
    (void)text;
    (void)size;
    return on_wrong_type(context);
}

static int on_object_start(void *context)
{
    record_parser *parser = context;
    if (parser->line.current != NULL || parser->line.object_end != 0) {
        return on_wrong_type(parser);
    }
    return true;
}

static int on_field_name(void *context, const unsigned char *name, size_t size)
{
    record_parser *parser = context;
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        const field *named = &fields[i];
        if (size != named->name.size || memcmp(name, named->name.data, size) != 0) {
            continue;
        }
        const field *earlier = parser->line.given[named->part];
        if (earlier == named) {
            return refuse(parser, "\"%s\" is given twice", name_of(named));
        }
        if (earlier != NULL) {
            return refuse(parser, "give \"%s\" or \"%s\", not both", name_of(earlier),
                          name_of(named));
        }
        parser->line.given[named->part] = named;
        parser->line.current = named;
        return true;
    }
    return refuse(parser,
                  "unknown field \"%s\"; the fields are key, value, key_base64 and value_base64",
                  excerpt_of((tags_bytes){name, size}).text);
}

static int on_string(void *context, const unsigned char *text, size_t size)
{
    record_parser *parser = context;
    const field *current = parser->line.current;
    if (current == NULL) {
        return on_wrong_type(parser);
    }

    buffer *decoded = parser->decoded;
    span *bytes = &parser->line.parts[current->part];
    bytes->offset = decoded->size;
    bool ok = current->is_base64 ? base64_decode(decoded, (tags_bytes){text, size})
                                 : buffer_append(decoded, text, size);
    if (decoded->failed) {
        return refuse(parser, "too large for the available memory");
    }
    if (!ok) {
        return refuse(parser, "\"%s\" is not base64 (standard alphabet, padded, no white space)",
                      name_of(current));
    }
    bytes->size = decoded->size - bytes->offset;
    if (bytes->size > size_limits[current->part]) {
        return refuse(parser, "\"%s\" has %zu bytes, over the limit of %zu", name_of(current),
                      bytes->size, size_limits[current->part]);
    }
    parser->line.current = NULL;
    return true;
}

static int on_object_end(void *context)
{
    record_parser *parser = context;
    if (parser->line.given[KEY] == NULL) {
        return refuse(parser, "\"key\" (or \"key_base64\") is missing");
    }
    if (parser->line.given[VALUE] == NULL) {
        return refuse(parser, "\"value\" (or \"value_base64\") is missing");
    }
    parser->line.object_end = yajl_get_bytes_consumed(parser->json);
    return true;
}

static const yajl_callbacks callbacks = {
    .yajl_null = on_wrong_type,
    .yajl_boolean = on_boolean,
    .yajl_number = on_number,
    .yajl_string = on_string,
    .yajl_start_map = on_object_start,
    .yajl_map_key = on_field_name,
    .yajl_end_map = on_object_end,
    .yajl_start_array = on_wrong_type,
};

/* ---- What yajl lets through ---- */

typedef enum surrogate {
    NOT_SURROGATE,
    HIGH_SURROGATE,
    LOW_SURROGATE
} surrogate;

enum {
    UNICODE_ESCAPE_SIZE = 6
};

static surrogate surrogate_at(const char *text, const char *end)
{
    if (end - text < UNICODE_ESCAPE_SIZE || text[0] != '\\' || text[1] != 'u') {
        return NOT_SURROGATE;
    }
    const char high_byte[] = {text[2], text[3], '\0'};
    long code = strtol(high_byte, NULL, 16);
    if (code < 0xd8 || code > 0xdf) {
        return NOT_SURROGATE;
    }
    return code < 0xdc ? HIGH_SURROGATE : LOW_SURROGATE;
}

/* yajl would store '?', or some other character, for half a surrogate pair. */
static bool check_surrogates(record_parser *parser, tags_bytes line)
{
    const char *text = line.data;
    const char *end = text + line.size;
    while ((text = memchr(text, '\\', (size_t)(end - text))) != NULL && end - text >= 2) {
        surrogate first = surrogate_at(text, end);
        if (first == NOT_SURROGATE) {
            text += 2;
        } else if (first == HIGH_SURROGATE &&
                   surrogate_at(text + UNICODE_ESCAPE_SIZE, end) == LOW_SURROGATE) {
            text += 2 * UNICODE_ESCAPE_SIZE;
        } else {
            return refuse(parser, "%.6s is a lone surrogate; use key_base64 or value_base64", text);
        }
    }
    return true;
}

static bool check_encoding(record_parser *parser, tags_bytes line)
{
    const uint8_t *start = line.data;
    const uint8_t *bad = utf8_first_error(line);
    if (bad == NULL) {
        return true;
    }
    return refuse(parser,
                  "byte %td is not UTF-8; convert the file, or use key_base64 or value_base64",
                  bad - start + 1);
}

/* ---- Lines ---- */

static bool is_blank(char character)
{
    return character == ' ' || character == '\t' || character == '\r';
}

/* A byte order mark may start any line, because files that have one get concatenated. */
static tags_bytes trim(tags_bytes line)
{
    const size_t mark_size = strlen(BYTE_ORDER_MARK);
    const char *text = line.data;
    size_t size = line.size;
    if (size >= mark_size && memcmp(text, BYTE_ORDER_MARK, mark_size) == 0) {
        text += mark_size;
        size -= mark_size;
    }
    while (size > 0 && is_blank(text[size - 1])) {
        size--;
    }
    return (tags_bytes){text, size};
}

static bool refuse_syntax(record_parser *parser)
{
    unsigned char *error = yajl_get_error(parser->json, false, NULL, 0);
    const char *text = error != NULL ? (const char *)error : "";
    refuse(parser, "not JSON: %.*s", (int)strcspn(text, "\n"), text);
    yajl_free_error(parser->json, error);
    return false;
}

static bool parse_object(record_parser *parser, tags_bytes line)
{
    parser->line = (line_state){0};
    yajl_status status = yajl_parse(parser->json, line.data, line.size);
    if (parser->line.object_end == line.size) {
        return true;
    }
    if (parser->line.object_end != 0) {
        return refuse(parser, "text follows the object; put one object on each line");
    }
    if (status == yajl_status_error) {
        return refuse_syntax(parser);
    }
    if (status == yajl_status_ok) {
        return refuse(parser, "incomplete; " EXPECTED " on one line");
    }
    return false;
}

record_result record_parse(record_parser *parser, tags_bytes line, record *pair)
{
    line = trim(line);
    if (line.size == 0) {
        return RECORD_BLANK;
    }
    if (!check_encoding(parser, line) || !check_surrogates(parser, line) ||
        !parse_object(parser, line)) {
        return RECORD_BAD;
    }
    *pair = (record){parser->line.parts[KEY], parser->line.parts[VALUE]};
    return RECORD_PAIR;
}

const char *record_cause(const record_parser *parser)
{
    return parser->cause;
}

record_parser *record_parser_create(buffer *decoded)
{
    record_parser *parser = calloc(1, sizeof *parser);
    if (parser == NULL) {
        return NULL;
    }
    parser->decoded = decoded;
    parser->json = yajl_alloc(&callbacks, NULL, parser);
    if (parser->json == NULL) {
        free(parser);
        return NULL;
    }
    yajl_config(parser->json, yajl_allow_multiple_values, 1);
    /* check_encoding is stricter: yajl accepts overlong forms and encoded surrogates. */
    yajl_config(parser->json, yajl_dont_validate_strings, 1);
    return parser;
}

void record_parser_destroy(record_parser *parser)
{
    if (parser != NULL) {
        yajl_free(parser->json);
    }
    free(parser);
}
