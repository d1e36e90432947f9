/* JSON Lines of pairs, as in {"key": "...", "value": "..."}, and their metadata. */
#include "base64.h"
#include "cli/escape.h"
#include "documents.h"
#include "format.h"
#include "json_fields.h"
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

    attribute describing; /* whose value comes next, or ATTRIBUTE_COUNT */
    bool is_in_list;
    buffer decoded;
} pair_reader;

/* ---- Metadata ---- */

static bool begin_attribute(pair_reader *reader, attribute which)
{
    draft *metadata = &reader->lines.from->metadata;
    if ((metadata->named & ATTRIBUTE_BIT(which)) != 0) {
        return JSON_LINES_REFUSE(&reader->lines, "\"%s\" is given twice", attribute_names[which]);
    }
    metadata->named |= ATTRIBUTE_BIT(which);
    reader->describing = which;
    return true;
}

static bool take_text(pair_reader *reader, tags_bytes text)
{
    importer *from = reader->lines.from;
    attribute which = reader->describing;
    if (!json_lines_check_surrogates(&reader->lines, reader->name_end)) {
        return false;
    }
    reader->name_end = json_lines_offset(&reader->lines);
    reader->describing = reader->is_in_list ? which : ATTRIBUTE_COUNT;
    tags_bytes digits = text;
    reader->decoded.size = 0;
    if (text_take(&digits, JSON_BASE64_MARK) && base64_decode(&reader->decoded, digits)) {
        text = buffer_bytes(&reader->decoded);
    }
    return importer_add(from, from->in.line_number, which, text);
}

static bool is_of_a_subject(const pair_reader *reader)
{
    return (reader->lines.from->metadata.named & ATTRIBUTE_BIT(ATTRIBUTE_STANDING)) != 0 &&
           reader->given[KEY] == NULL && reader->given[VALUE] == NULL;
}

/* ---- yajl's callbacks ---- */

static int on_wrong_type(void *context)
{
    pair_reader *reader = context;
    if (reader->current != NULL) {
        return JSON_LINES_REFUSE(&reader->lines, "\"%s\" must be a string", reader->current->name);
    }
    if (reader->describing != ATTRIBUTE_COUNT) {
        return JSON_LINES_REFUSE(
            &reader->lines, "\"%s\" must be %s", attribute_names[reader->describing],
            attribute_is_list(reader->describing) ? "an array of strings" : "a string");
    }
    return reader->lines.object_end == 0 &&
           JSON_LINES_REFUSE(&reader->lines,
                             "expected an object such as {\"key\": \"...\", \"value\": \"...\"}");
}

static int on_null(void *context)
{
    pair_reader *reader = context;
    if (reader->describing == ATTRIBUTE_COUNT || reader->is_in_list) {
        return on_wrong_type(reader);
    }
    reader->describing = ATTRIBUTE_COUNT;
    return true;
}

static int on_array_start(void *context)
{
    pair_reader *reader = context;
    if (reader->describing == ATTRIBUTE_COUNT || reader->is_in_list ||
        !attribute_is_list(reader->describing)) {
        return on_wrong_type(reader);
    }
    reader->is_in_list = true;
    return true;
}

static int on_array_end(void *context)
{
    pair_reader *reader = context;
    reader->is_in_list = false;
    reader->describing = ATTRIBUTE_COUNT;
    return true;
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
    if (reader->current != NULL || reader->describing != ATTRIBUTE_COUNT ||
        reader->lines.object_end != 0) {
        return on_wrong_type(reader);
    }
    reader->given[KEY] = reader->given[VALUE] = NULL;
    return true;
}

static int on_field_name(void *context, const unsigned char *text, size_t size)
{
    pair_reader *reader = context;
    tags_bytes name = {text, size};
    reader->name_end = json_lines_offset(&reader->lines);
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
        return true;
    }
    attribute which = attribute_named(name);
    if (which != ATTRIBUTE_COUNT) {
        return begin_attribute(reader, which);
    }
    return JSON_LINES_REFUSE(
        &reader->lines,
        "unknown field \"%s\"; the fields are key, value, key_base64, "
        "value_base64 and those of metadata. To store whole lines, give --key FIELD",
        excerpt_of(name).text);
}

static int on_string(void *context, const unsigned char *text, size_t size)
{
    pair_reader *reader = context;
    const field *current = reader->current;
    if (current == NULL) {
        return reader->describing != ATTRIBUTE_COUNT ? take_text(reader, (tags_bytes){text, size})
                                                     : on_wrong_type(reader);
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
        if (reader->given[each] == NULL && !is_of_a_subject(reader)) {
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
    if (is_of_a_subject(reader)) {
        return importer_put_subject(from, from->in.line_number);
    }
    return importer_put(from, from->in.line_number, buffer_bytes(&reader->parts[KEY]),
                        buffer_bytes(&reader->parts[VALUE]));
}

static bool read_jsonl(importer *from)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_object_start,
        .yajl_map_key = on_field_name,
        .yajl_end_map = on_object_end,
        .yajl_start_array = on_array_start,
        .yajl_end_array = on_array_end,
    };
    if (from->key_name != NULL) {
        return documents_read(from);
    }
    pair_reader reader = {.lines.from = from, .describing = ATTRIBUTE_COUNT};
    bool ok = json_lines_read(&reader.lines, &callbacks, take_pair, &reader);
    buffer_free(&reader.parts[KEY]);
    buffer_free(&reader.parts[VALUE]);
    buffer_free(&reader.decoded);
    return ok;
}

/* ---- Writing ---- */

static void write_field(exporter *to, const char *opening, tags_bytes bytes)
{
    buffer *text = &to->out.pending;
    buffer_append_string(text, opening);
    if (json_can_hold(bytes)) {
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

static void write_record(exporter *to, const tagkv_record *record)
{
    json_writer json = {to->json, &to->out.pending};
    yajl_gen_map_open(to->json);
    json_bytes(json, "key", text_or_empty(record->key));
    json_bytes(json, "value", text_or_empty(record->value));
    if (record_has_metadata(record)) {
        json_metadata(json, record, false);
    }
    json_end_line(json);
}

static void write_subject(exporter *to, const char *subject, tags_bytes objections)
{
    json_writer json = {to->json, &to->out.pending};
    yajl_gen_map_open(to->json);
    json_text(json, attribute_names[ATTRIBUTE_SUBJECT], subject);
    json_terms(json, attribute_names[ATTRIBUTE_STANDING], objections, TAGKV_OBJECTION);
    json_end_line(json);
}

const text_format jsonl_format = {.name = "jsonl",
                                  .has_names = true,
                                  .read = read_jsonl,
                                  .write = write_pair,
                                  .write_subject = write_subject,
                                  .write_record = write_record};
