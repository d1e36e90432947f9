/* JSON Lines of pairs, as in {"key": "...", "value": "..."}. */
#include "base64.h"
#include "cli/escape.h"
#include "documents.h"
#include "format.h"
#include "json_lines.h"
#include "text.h"

typedef enum part {
    KEY,
    VALUE,
    PART_COUNT
} part;

typedef struct field {
    const char *name;
    part part;
    bool is_base64;
} field;

static const field fields[] = {
    {"key", KEY, false},
    {"value", VALUE, false},
    {"key_base64", KEY, true},
    {"value_base64", VALUE, true},
};

typedef struct pair_reader {
    json_lines lines;
    const field *current; /* the field whose value comes next */
    size_t name_end;
    const field *given[PART_COUNT];
    buffer parts[PART_COUNT];
} pair_reader;

/* ---- yajl's callbacks ---- */

static int on_wrong_type(void *context)
{
    pair_reader *reader = context;
    if (reader->current != NULL) {
        return JSON_LINES_REFUSE(&reader->lines, "\"%s\" must be a string", reader->current->name);
    }
    return reader->lines.object_end == 0 &&
           JSON_LINES_REFUSE(&reader->lines,
                             "expected an object such as {\"key\": \"...\", \"value\": \"...\"}");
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
    pair_reader *reader = context;
    if (reader->current != NULL || reader->lines.object_end != 0) {
        return on_wrong_type(reader);
    }
    reader->given[KEY] = reader->given[VALUE] = NULL;
    return true;
}

static int on_field_name(void *context, const unsigned char *text, size_t size)
{
    pair_reader *reader = context;
    tags_bytes name = {text, size};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        const field *named = &fields[i];
        if (!text_is(name, named->name)) {
            continue;
        }
        const field *earlier = reader->given[named->part];
        if (earlier == named) {
            return JSON_LINES_REFUSE(&reader->lines, "\"%s\" is given twice", named->name);
        }
        if (earlier != NULL) {
            return JSON_LINES_REFUSE(&reader->lines, "give \"%s\" or \"%s\", not both",
                                     earlier->name, named->name);
        }
        reader->given[named->part] = named;
        reader->current = named;
        reader->name_end = json_lines_offset(&reader->lines);
        return true;
    }
    return JSON_LINES_REFUSE(&reader->lines,
                             "unknown field \"%s\"; the fields are key, value, key_base64 and "
                             "value_base64. To store whole lines, give --key FIELD",
                             excerpt_of(name).text);
}

static int on_string(void *context, const unsigned char *text, size_t size)
{
    pair_reader *reader = context;
    const field *current = reader->current;
    if (current == NULL) {
        return on_wrong_type(reader);
    }
    reader->current = NULL;
    buffer *decoded = &reader->parts[current->part];
    decoded->size = 0;
    if (!current->is_base64) {
        return json_lines_check_surrogates(&reader->lines, reader->name_end) &&
               buffer_append(decoded, text, size);
    }
    if (base64_decode(decoded, (tags_bytes){text, size})) {
        return true;
    }
    return !decoded->failed &&
           JSON_LINES_REFUSE(&reader->lines,
                             "\"%s\" is not base64 (standard alphabet, padded, no white space)",
                             current->name);
}

static int on_object_end(void *context)
{
    pair_reader *reader = context;
    for (part each = KEY; each < PART_COUNT; each++) {
        if (reader->given[each] == NULL) {
            return JSON_LINES_REFUSE(&reader->lines, "\"%s\" (or \"%s_base64\") is missing",
                                     fields[each].name, fields[each].name);
        }
    }
    reader->lines.object_end = json_lines_offset(&reader->lines);
    return true;
}

/* ---- Reading ---- */

static bool take_pair(void *context)
{
    pair_reader *reader = context;
    importer *from = reader->lines.from;
    return importer_put(from, from->in.line_number, buffer_bytes(&reader->parts[KEY]),
                        buffer_bytes(&reader->parts[VALUE]));
}

static bool read_jsonl(importer *from)
{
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
    if (from->key_name != NULL) {
        return documents_read(from);
    }
    pair_reader reader = {.lines.from = from};
    bool ok = json_lines_read(&reader.lines, &callbacks, take_pair, &reader);
    buffer_free(&reader.parts[KEY]);
    buffer_free(&reader.parts[VALUE]);
    return ok;
}

/* ---- Writing ---- */

static void write_field(exporter *to, const char *opening, tags_bytes bytes)
{
    buffer *text = &to->out.pending;
    buffer_append_string(text, opening);
    if (bytes.size <= TEXT_MAX_SIZE && text_first_error(bytes) == NULL) {
        buffer_append_string(text, "\":");
        json_string_write(to->json, bytes);
    } else {
        buffer_append_string(text, "_base64\":\"");
        base64_encode(text, bytes);
        buffer_append_string(text, "\"");
    }
}

static void write_pair(exporter *to, const tagkv_pair *pair)
{
    write_field(to, "{\"key", pair->key);
    write_field(to, ",\"value", pair->value);
    buffer_append_string(&to->out.pending, "}\n");
}

const text_format jsonl_format = {
    .name = "jsonl", .has_names = true, .read = read_jsonl, .write = write_pair};
