#include "printer.h"

#include <assert.h>
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "cli/escape.h"
#include "cli/maintenance.h"
#include "formats/cell.h"
#include "formats/text.h"
#include "formats/times.h"

print_style style_asked_for(const invocation *call, print_style usual)
{
    return option_value(call, &json_option) != NULL ? STYLE_JSON_LINES : usual;
}

bool printer_open(printer *to, print_style style)
{
    *to = (printer){.style = style, .out = output_open()};
    to->json.text = &to->out.pending;
    to->json.generator = json_string_open(to->json.text, to->out.is_terminal);
    if (to->json.generator != NULL && style == STYLE_JSON) {
        yajl_gen_config(to->json.generator, yajl_gen_beautify, 1);
        yajl_gen_config(to->json.generator, yajl_gen_indent_string, "  ");
    }
    return to->json.generator != NULL;
}

void printer_name_columns(printer *to, const char *const *columns)
{
    buffer *text = &to->out.pending;
    bool is_csv = to->style == STYLE_CSV;
    to->columns = columns;
    if (!is_csv && !(to->style == STYLE_TABLE && to->out.is_terminal)) {
        return;
    }
    for (; *columns != NULL; columns++) {
        for (const char *letter = *columns; *letter != '\0'; letter++) {
            buffer_append(text, &(char){(char)(is_csv ? *letter : toupper(*letter))}, 1);
        }
        buffer_append_string(text, columns[1] == NULL ? "\n" : is_csv ? "," : "\t");
    }
}

void printer_begin_section(printer *to, const char *name)
{
    if (to->style == STYLE_JSON) {
        if (to->section != NULL) {
            yajl_gen_array_close(to->json.generator);
        }
        json_name(to->json, name);
        yajl_gen_array_open(to->json.generator);
    }
    to->section = name;
}

/* ---- Fields ---- */

/* Returns true, with the row open, if the field is to be JSON. */
static bool begins_json(printer *to)
{
    if (printer_is_json(to) && !to->is_in_row) {
        yajl_gen_map_open(to->json.generator);
        to->is_in_row = true;
    }
    return printer_is_json(to);
}

/* Text is escaped in a pipe too, where a tab or a newline would forge a field or a row. */
static void show(printer *to, const char *name, tags_bytes bytes)
{
    buffer *text = &to->out.pending;
    if (to->style == STYLE_FIELDS) {
        char label[32];
        snprintf(label, sizeof label, "%-15s ", name);
        buffer_append_string(text, label);
    } else if (to->is_in_row) {
        buffer_append_string(text, "\t");
    }
    bytes = bytes.data != NULL ? bytes : text_of("-");
    if (buffer_reserve(text, bytes.size * ESCAPE_GROWTH)) {
        text->size += escape(text->data + text->size, bytes, false);
    }
    buffer_append_string(text, to->style == STYLE_FIELDS ? "\n" : "");
    to->is_in_row = true;
}

/* Prints what has been put in `scratch` since `start`. */
static void take_scratch(printer *to, const char *name, size_t start)
{
    span place = {start, to->scratch.size - start};
    to->out.pending.failed = to->out.pending.failed || to->scratch.failed;
    if (to->style != STYLE_CSV) {
        show(to, name, place.size > 0 ? buffer_part(&to->scratch, place) : (tags_bytes){0});
        to->scratch.size = start;
        return;
    }
    size_t column = 0;
    while (to->columns[column] != NULL && strcmp(to->columns[column], name) != 0) {
        column++;
    }
    assert(to->columns[column] != NULL && column < MAX_PRINTED_COLUMNS);
    to->cells[column] = place;
}

static const char *list_separator(const printer *to)
{
    return to->style == STYLE_CSV ? "\n" : ", ";
}

void printer_bytes(printer *to, const char *name, tags_bytes bytes)
{
    if (begins_json(to)) {
        json_bytes(to->json, name, bytes);
    } else if (to->style != STYLE_CSV) {
        show(to, name, bytes);
    } else {
        size_t start = to->scratch.size;
        buffer_append(&to->scratch, bytes.data, bytes.size);
        take_scratch(to, name, start);
    }
}

void printer_text(printer *to, const char *name, const char *text)
{
    if (begins_json(to)) {
        json_text(to->json, name, text);
    } else {
        printer_bytes(to, name, text != NULL ? text_of(text) : (tags_bytes){0});
    }
}

void printer_time(printer *to, const char *name, uint64_t time_ms)
{
    printer_text(to, name, time_ms != 0 ? date_format(time_ms).text : NULL);
}

void printer_number(printer *to, const char *name, uint64_t number)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, number);
    if (begins_json(to)) {
        json_name(to->json, name);
        yajl_gen_number(to->json.generator, digits, strlen(digits));
    } else {
        printer_text(to, name, digits);
    }
}

void printer_truth(printer *to, const char *name, bool truth)
{
    if (begins_json(to)) {
        json_name(to->json, name);
        yajl_gen_bool(to->json.generator, truth);
    } else {
        printer_text(to, name, truth ? "yes" : "no");
    }
}

void printer_terms(printer *to, const char *name, tags_bytes terms, tagkv_kind kind)
{
    if (begins_json(to)) {
        json_terms(to->json, name, terms, kind);
        return;
    }
    size_t start = to->scratch.size;
    terms_join(&to->scratch, terms, kind, list_separator(to));
    take_scratch(to, name, start);
}

static void print_metadata(printer *to, const tagkv_record *record)
{
    if (begins_json(to)) {
        json_metadata(to->json, record, true);
        return;
    }
    for (attribute which = 0; which <= ATTRIBUTE_EXPIRES; which++) {
        size_t start = to->scratch.size;
        attribute_append(&to->scratch, record, which, list_separator(to));
        take_scratch(to, attribute_names[which], start);
    }
}

/* ---- Rows ---- */

static void write_csv_row(printer *to)
{
    buffer *text = &to->out.pending;
    buffer_append_string(text, to->section != NULL ? to->section : "about");
    for (size_t column = 1; to->columns[column] != NULL; column++) {
        buffer_append_string(text, ",");
        cell_write_text(text, buffer_part(&to->scratch, to->cells[column]), ',');
        to->cells[column] = (span){0};
    }
    buffer_append_string(text, "\n");
    to->scratch.size = 0;
}

void printer_end_row(printer *to)
{
    if (to->style == STYLE_TABLE) {
        buffer_append_string(&to->out.pending, "\n");
    } else if (to->style == STYLE_JSON_LINES) {
        json_end_line(to->json);
    } else if (to->style == STYLE_JSON && to->section != NULL) {
        yajl_gen_map_close(to->json.generator);
    } else if (to->style == STYLE_CSV) {
        write_csv_row(to);
    }
    to->is_in_row = false;
}

void printer_record(printer *to, tags_bytes ns, const tagkv_record *record, bool with_value)
{
    printer_bytes(to, "namespace", ns);
    printer_bytes(to, "key", text_or_empty(record->key));
    if (with_value) {
        printer_bytes(to, "value", text_or_empty(record->value));
    }
    print_metadata(to, record);
    printer_end_row(to);
}

bool printer_flush_if_full(printer *to)
{
    return !output_is_full(&to->out) || output_flush(&to->out);
}

tags_status printer_go_on(printer *to)
{
    return printer_flush_if_full(to) ? TAGS_OK : tags_fail(TAGS_IO, "the output is incomplete");
}

bool printer_close(printer *to, bool work_succeeded)
{
    if (!work_succeeded) {
        to->out.pending.size = 0;
    } else if (to->style == STYLE_JSON) {
        yajl_gen_array_close(to->json.generator);
        yajl_gen_map_close(to->json.generator);
    }
    json_string_close(to->json.generator);
    buffer_free(&to->scratch);
    return output_close(&to->out) && work_succeeded;
}
