/* No tree is built: a value is the line's own text, or a part of it, so numbers stay as written. */
#include "documents.h"

#include <yajl/yajl_tree.h>

#include "cli/report.h"
#include "json_lines.h"
#include "text.h"

enum {
    MAX_DEPTH = 1000
};

typedef enum kind {
    STRING,
    NUMBER,
    NULL_VALUE,
    BOOLEAN,
    OBJECT,
    ARRAY
} kind;

static const char *const kind_names[] = {"a string",      "a number",  "null",
                                         "true or false", "an object", "an array"};

/* The search of one line for a field. A name that is spelled exactly wins over others. */
typedef struct search {
    tags_bytes name;
    name_match match;
    bool is_ambiguous;
    bool is_open; /* its value is being parsed */
    kind kind;
    buffer text; /* a string's contents, or any other value as written */

    attribute describes; /* ATTRIBUTE_COUNT for the key and the value */
    bool was_seen;       /* in any line */
} search;

enum {
    KEY,
    VALUE
};

typedef struct document_reader {
    json_lines lines;
    size_t depth;
    size_t name_end; /* of the latest field at the top level */
    search searches[2 + ATTRIBUTE_COUNT];
    size_t search_count;
    bool has_lines;
} document_reader;

/* The text of the value that has just ended, which follows its name and a colon. */
static tags_bytes value_as_written(const document_reader *reader)
{
    const char *line = reader->lines.line.data;
    tags_bytes text = text_trim((tags_bytes){line + reader->name_end,
                                             json_lines_offset(&reader->lines) - reader->name_end});
    text_take(&text, ":");
    return text_trim(text);
}

static bool refuse_other_than_object(const document_reader *reader, kind found)
{
    return reader->lines.object_end == 0 &&
           JSON_LINES_REFUSE(&reader->lines, "expected an object, not %s%s", kind_names[found],
                             found == ARRAY ? "; jq -c '.[]' turns one into lines" : "");
}

static bool end_value(document_reader *reader, kind found, tags_bytes contents)
{
    if (reader->depth == 0) {
        return refuse_other_than_object(reader, found);
    }
    for (size_t i = 0; reader->depth == 1 && i < reader->search_count; i++) {
        search *field = &reader->searches[i];
        if (!field->is_open) {
            continue;
        }
        bool is_decoded = found == STRING || field->describes != ATTRIBUTE_COUNT;
        if (is_decoded && !json_lines_check_surrogates(&reader->lines, reader->name_end)) {
            return false;
        }
        tags_bytes text = found == STRING ? contents : value_as_written(reader);
        field->is_open = false;
        field->kind = found;
        field->text.size = 0;
        if (!buffer_append(&field->text, text.data, text.size)) {
            return false;
        }
    }
    return true;
}

static bool begin_container(document_reader *reader, kind found)
{
    if (reader->depth == 0 && (found != OBJECT || reader->lines.object_end != 0)) {
        return refuse_other_than_object(reader, found);
    }
    return ++reader->depth <= MAX_DEPTH ||
           JSON_LINES_REFUSE(&reader->lines, "nested deeper than the limit of %d", MAX_DEPTH);
}

static bool end_container(document_reader *reader, kind found)
{
    if (--reader->depth > 0) {
        return end_value(reader, found, (tags_bytes){0});
    }
    reader->lines.object_end = json_lines_offset(&reader->lines);
    return true;
}

/* ---- yajl's callbacks ---- */

static int on_null(void *context)
{
    return end_value(context, NULL_VALUE, (tags_bytes){0});
}

static int on_boolean(void *context, int value)
{
    (void)value;
    return end_value(context, BOOLEAN, (tags_bytes){0});
}

static int on_number(void *context, const char *text, size_t size)
{
    return end_value(context, NUMBER, (tags_bytes){text, size});
}

static int on_string(void *context, const unsigned char *text, size_t size)
{
    return end_value(context, STRING, (tags_bytes){text, size});
}

static int on_object_start(void *context)
{
    return begin_container(context, OBJECT);
}

static int on_object_end(void *context)
{
    return end_container(context, OBJECT);
}

static int on_array_start(void *context)
{
    return begin_container(context, ARRAY);
}

static int on_array_end(void *context)
{
    return end_container(context, ARRAY);
}

static int on_field_name(void *context, const unsigned char *text, size_t size)
{
    document_reader *reader = context;
    if (reader->depth > 1) {
        return true;
    }
    reader->name_end = json_lines_offset(&reader->lines);
    for (size_t i = 0; i < reader->search_count; i++) {
        search *field = &reader->searches[i];
        name_match match = text_match_name((tags_bytes){text, size}, field->name);
        if (match != NAME_DIFFERS && match >= field->match) {
            field->is_ambiguous = match == field->match;
            field->match = match;
            field->is_open = true;
        }
    }
    return true;
}

/* ---- The fields of a line, for a message ---- */

typedef struct field_lister {
    size_t depth;
    name_list names;
} field_lister;

static int list_object_start(void *context)
{
    ((field_lister *)context)->depth++;
    return true;
}

static int list_object_end(void *context)
{
    ((field_lister *)context)->depth--;
    return true;
}

static int list_field_name(void *context, const unsigned char *text, size_t size)
{
    field_lister *lister = context;
    if (lister->depth == 1) {
        name_list_add(&lister->names, (tags_bytes){text, size});
    }
    return true;
}

static bool refuse_missing_field(const json_lines *lines, const char *name)
{
    static const yajl_callbacks callbacks = {.yajl_start_map = list_object_start,
                                             .yajl_map_key = list_field_name,
                                             .yajl_end_map = list_object_end};
    field_lister lister = {0};
    yajl_handle parser = yajl_alloc(&callbacks, NULL, &lister);
    if (parser != NULL) {
        yajl_parse(parser, lines->line.data, lines->line.size);
        yajl_free(parser);
    }
    return JSON_LINES_REFUSE(lines, "no field '%s' at the top level; the fields are: %s", name,
                             lister.names.size > 0 ? lister.names.text : "none");
}

/* ---- Metadata ---- */

static bool take_list(const json_lines *lines, search *field)
{
    importer *from = lines->from;
    if (!buffer_append(&field->text, "", 1)) {
        return false;
    }
    /* The tree would cut a string short at a NUL. */
    yajl_val list = strstr(field->text.data, "\\u0000") == NULL
                        ? yajl_tree_parse(field->text.data, NULL, 0)
                        : NULL;
    bool are_texts = YAJL_IS_ARRAY(list);
    bool ok = true;
    for (size_t i = 0; ok && are_texts && i < list->u.array.len; i++) {
        const char *text = YAJL_GET_STRING(list->u.array.values[i]);
        are_texts = text != NULL;
        ok = !are_texts ||
             importer_add(from, from->in.line_number, field->describes, text_trim(text_of(text)));
    }
    yajl_tree_free(list);
    return ok && (are_texts || JSON_LINES_REFUSE(lines, "'%s' must hold strings of text alone",
                                                 (const char *)field->name.data));
}

/* A field that a line lacks counts as null. */
static bool take_attribute(const json_lines *lines, search *field, bool is_there)
{
    importer *from = lines->from;
    from->metadata.named |= ATTRIBUTE_BIT(field->describes);
    if (!is_there || field->kind == NULL_VALUE) {
        return true;
    }
    if (field->kind == ARRAY && attribute_is_list(field->describes)) {
        return take_list(lines, field);
    }
    if (field->kind != STRING && field->kind != NUMBER) {
        return JSON_LINES_REFUSE(lines, "'%s' is %s, and must be text",
                                 (const char *)field->name.data, kind_names[field->kind]);
    }
    return importer_add_cell(from, from->in.line_number, field->describes,
                             buffer_bytes(&field->text));
}

static bool check_all_were_seen(const document_reader *reader)
{
    for (size_t i = 0; reader->has_lines && i < reader->search_count; i++) {
        const search *field = &reader->searches[i];
        if (!field->was_seen) {
            return report("%s: no line has a field '%s'", reader->lines.from->in.name,
                          (const char *)field->name.data);
        }
    }
    return true;
}

/* ---- Lines ---- */

static bool end_search(const json_lines *lines, search *field)
{
    const char *name = field->name.data;
    bool is_there = field->match != NAME_DIFFERS;
    bool is_metadata = field->describes != ATTRIBUTE_COUNT;
    field->match = NAME_DIFFERS;
    field->was_seen = field->was_seen || is_there;
    if (!is_there && !is_metadata) {
        return refuse_missing_field(lines, name);
    }
    if (!field->was_seen && field->describes == ATTRIBUTE_SUBJECT && lines->from->needs_subject) {
        refuse_missing_field(lines, name);
        return importer_advise_on_missing(lines->from, field->describes);
    }
    if (field->is_ambiguous) {
        return JSON_LINES_REFUSE(lines, "more than one field is called '%s'", name);
    }
    return !is_metadata || take_attribute(lines, field, is_there);
}

static void add_search(document_reader *reader, const char *name, attribute describes)
{
    if (name != NULL) {
        reader->searches[reader->search_count++] =
            (search){.name = text_of(name), .describes = describes};
    }
}

static bool take_document(void *context)
{
    document_reader *reader = context;
    const json_lines *lines = &reader->lines;
    reader->has_lines = true;
    for (size_t i = 0; i < reader->search_count; i++) {
        if (!end_search(lines, &reader->searches[i])) {
            return false;
        }
    }
    const search *key = &reader->searches[KEY];
    if (key->kind != STRING && key->kind != NUMBER) {
        return JSON_LINES_REFUSE(lines, "'%s' is %s; a key must be a string or a number",
                                 lines->from->key_name, kind_names[key->kind]);
    }
    bool has_value = lines->from->value_name != NULL;
    return importer_put(lines->from, lines->from->in.line_number, buffer_bytes(&key->text),
                        has_value ? buffer_bytes(&reader->searches[VALUE].text) : lines->line);
}

bool documents_read(importer *from)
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
    document_reader reader = {.lines.from = from};
    add_search(&reader, from->key_name, ATTRIBUTE_COUNT);
    add_search(&reader, from->value_name, ATTRIBUTE_COUNT);
    for (attribute which = 0; which < ATTRIBUTE_COUNT; which++) {
        add_search(&reader, from->attribute_names[which], which);
    }
    bool ok = json_lines_read(&reader.lines, &callbacks, take_document, &reader) &&
              check_all_were_seen(&reader);
    for (size_t i = 0; i < reader.search_count; i++) {
        buffer_free(&reader.searches[i].text);
    }
    return ok;
}
