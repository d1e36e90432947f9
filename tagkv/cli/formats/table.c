/* CSV and TSV. They are read alike, and differ in the separator that is tried first. */
#include <inttypes.h>

#include "cell.h"
#include "cli/escape.h"
#include "cli/report.h"
#include "columns.h"
#include "header.h"
#include "text.h"

/* Lines that are loaded as written, though the user may have meant something else; or 0. */
typedef struct doubts {
    uint64_t padded_line; /* the first with white space around its key or after every separator */
    uint64_t total_line;  /* the last row, if it looks like a sum of the others */
} doubts;

typedef struct table {
    importer *from;
    row_reader rows;
    row header;
    row cells;
    size_t key_column;
    size_t value_column;
    bool stores_rows; /* as JSON objects, for want of a value column */
    unescaper escapes;
    metadata_columns metadata;
    buffer object;
    json_string_writer json;
    doubts doubts;
} table;

/* ---- The header ---- */

static bool choose_columns(table *reader)
{
    const importer *from = reader->from;
    const input *in = &from->in;
    const row *header = &reader->header;
    const char *key_name = from->key_name;
    const char *value_name = from->value_name;
    if (!unescaper_open(&reader->escapes, in, header) ||
        !columns_open(&reader->metadata, from, header, reader->escapes.is_ours)) {
        return false;
    }
    if (key_name == NULL) {
        key_name = "key";
        value_name = "value";
        /* Any other column would be dropped unasked. */
        size_t named = 0;
        for (size_t i = 0; i < header->width; i++) {
            named += header_name(header, i).size > 0;
        }
        named -= (size_t)__builtin_popcount(reader->metadata.ours);
        if (named != (reader->escapes.is_ours ? 3 : 2) || !header_has(header, key_name) ||
            !header_has(header, value_name)) {
            return header_refuse(in, header, "give --key COLUMN to say which holds the keys");
        }
    }
    reader->stores_rows = value_name == NULL;
    return header_find(in, header, key_name, &reader->key_column) &&
           (reader->stores_rows ? header_check_distinct(in, header)
                                : header_find(in, header, value_name, &reader->value_column));
}

/* Rows above the header are a title only if they are narrower: a wide one may be the real header.
 */
static bool read_header(table *reader, uint64_t header_line)
{
    const input *in = &reader->from->in;
    row *header = &reader->header;
    row *widest = &reader->cells;
    input_result next;
    while ((next = rows_next(&reader->rows, header)) == INPUT_LINE &&
           header->line_number < header_line) {
        if (header->width > widest->width) {
            row spare = *widest;
            *widest = *header;
            *header = spare;
        }
    }
    if (next != INPUT_LINE) {
        return next == INPUT_END && report("%s: has no header, and no rows", in->name);
    }
    if (!choose_columns(reader)) {
        return false;
    }
    if (widest->width >= header->width) {
        report("%s: line %" PRIu64 " has the columns that were asked for; if it is the header, "
               "delete the lines above it",
               in->name, header->line_number);
        return header_refuse(in, widest, "this may be the header instead");
    }
    if (widest->width > 0) {
        report("%s: the header is on line %" PRIu64 "; skipped the title above it", in->name,
               header->line_number);
    }
    return true;
}

/* ---- Rows ---- */

static bool repeats_header(const table *reader)
{
    const row *header = &reader->header;
    bool same = header->width > 1;
    for (size_t i = 0; same && i < header->width; i++) {
        same = text_equals(row_cell(&reader->cells, i), row_cell(header, i));
    }
    return same;
}

/* In a row of the wrong size, there is no telling which cells have moved. */
static bool check_shape(const table *reader)
{
    const input *in = &reader->from->in;
    const row *cells = &reader->cells;
    size_t columns = reader->header.width;
    if (cells->width > columns) {
        return input_report(in, cells->line_number,
                            "has %zu cells, and the header names %zu; name every column, and put "
                            "quotes around a cell that holds the separator",
                            cells->width, columns);
    }
    if (cells->count < columns) {
        return input_report(in, cells->line_number,
                            "has %zu of the header's %zu cells; add the missing separators, or "
                            "delete the line if it is a note",
                            cells->count, columns);
    }
    if (repeats_header(reader)) {
        return input_report(in, cells->line_number,
                            "repeats the header; delete the line, or load each file by itself");
    }
    return true;
}

static bool build_object(table *reader)
{
    const row *cells = &reader->cells;
    buffer *object = &reader->object;
    object->size = 0;
    for (size_t i = 0; i < reader->header.width; i++) {
        tags_bytes name = header_name(&reader->header, i);
        tags_bytes cell = row_cell(cells, i);
        if (name.size > 0) {
            buffer_append_string(object, object->size == 0 ? "{" : ",");
            json_string_write(reader->json, name);
            buffer_append_string(object, ":");
            json_string_write(reader->json, cell);
        } else if (text_trim(cell).size > 0) {
            return input_report(&reader->from->in, cells->line_number,
                                "column %zu holds '%s' but has no name; name it, or give --value",
                                i + 1, excerpt_of(cell).text);
        }
    }
    return buffer_append_string(object, "}") && !object->failed;
}

static bool is_padded(const row *cells, size_t key_column)
{
    bool all_spaced = cells->width > 1;
    for (size_t i = 1; all_spaced && i < cells->width; i++) {
        tags_bytes cell = row_cell(cells, i);
        all_spaced = text_take(&cell, " ");
    }
    tags_bytes key = row_cell(cells, key_column);
    return all_spaced || text_trim(key).size != key.size;
}

static void note_doubts(table *reader)
{
    const row *cells = &reader->cells;
    if (reader->doubts.padded_line == 0 && is_padded(cells, reader->key_column)) {
        reader->doubts.padded_line = cells->line_number;
    }
    tags_bytes label = row_cell(cells, 0);
    bool is_total = text_is(label, "Total") || text_is(label, "TOTAL") ||
                    text_is(label, "Totals") || text_is(label, "Grand Total");
    reader->doubts.total_line = is_total ? cells->line_number : 0;
}

static void report_doubts(const table *reader)
{
    const input *in = &reader->from->in;
    if (reader->doubts.padded_line != 0) {
        input_report(in, reader->doubts.padded_line,
                     "note: white space around cells is kept, here and below, also in keys");
    }
    if (reader->doubts.total_line != 0) {
        input_report(in, reader->doubts.total_line,
                     "note: this looks like a row of totals, and is loaded like the others");
    }
}

static bool take_row(table *reader)
{
    importer *from = reader->from;
    const row *cells = &reader->cells;
    unescaper *escapes = &reader->escapes;
    if (!check_shape(reader) || !columns_take_row(&reader->metadata, from, cells)) {
        return false;
    }
    if (text_trim(row_cell(cells, reader->key_column)).size == 0) {
        return columns_have_standing(&reader->metadata, cells)
                   ? importer_put_subject(from, cells->line_number)
                   : input_report(
                         &from->in, cells->line_number,
                         "the key, in column '%s', is empty; fill it in or delete the row",
                         excerpt_of(header_name(&reader->header, reader->key_column)).text);
    }
    if (!unescaper_take_row(escapes, &from->in, cells) ||
        (reader->stores_rows && !build_object(reader))) {
        return false;
    }
    note_doubts(reader);
    return importer_put(from, cells->line_number,
                        unescaper_cell(escapes, cells, reader->key_column),
                        reader->stores_rows ? buffer_bytes(&reader->object)
                                            : unescaper_cell(escapes, cells, reader->value_column));
}

static bool read_rows(table *reader)
{
    input_result next;
    while ((next = rows_next(&reader->rows, &reader->cells)) == INPUT_LINE) {
        if (!take_row(reader)) {
            return false;
        }
    }
    if (next == INPUT_END && !reader->escapes.is_ours) {
        report_doubts(reader);
    }
    return next == INPUT_END;
}

static bool read_table(importer *from, char usual_separator)
{
    bool is_named = from->key_name != NULL;
    layout found;
    if (!header_locate(&from->in, usual_separator, is_named ? from->key_name : "key",
                       is_named ? from->value_name : "value", &found)) {
        return false;
    }
    table reader = {.from = from};
    rows_open(&reader.rows, &from->in, found.separator, false);
    reader.json = json_string_open(&reader.object, false);
    bool ok = reader.json != NULL && read_header(&reader, found.header_line) && read_rows(&reader);
    json_string_close(reader.json);
    rows_close(&reader.rows);
    row_free(&reader.header);
    row_free(&reader.cells);
    unescaper_close(&reader.escapes);
    columns_close(&reader.metadata);
    buffer_free(&reader.object);
    return ok;
}

/* ---- Writing ---- */

static void write_header(exporter *to)
{
    cell_write_header(&to->out.pending, to->separator);
    if (to->with_metadata) {
        columns_write_header(to);
    }
    buffer_append_string(&to->out.pending, "\n");
}

static void write_pair(exporter *to, const tagkv_pair *pair)
{
    cell_write_pair(&to->out.pending, pair, to->separator);
    buffer_append_string(&to->out.pending, "\n");
}

static void write_record(exporter *to, const tagkv_record *record)
{
    cell_write_pair(&to->out.pending, &(tagkv_pair){.key = record->key, .value = record->value},
                    to->separator);
    columns_write_record(to, record);
    buffer_append_string(&to->out.pending, "\n");
}

static void write_subject(exporter *to, const char *subject, tags_bytes objections)
{
    const char no_pair[] = {to->separator, to->separator};
    buffer_append(&to->out.pending, no_pair, sizeof no_pair);
    columns_write_subject(to, subject, objections);
    buffer_append_string(&to->out.pending, "\n");
}

/* ---- The two formats ---- */

static bool read_csv(importer *from)
{
    return read_table(from, ',');
}

static void begin_csv(exporter *to)
{
    to->separator = ',';
    write_header(to);
}

static bool read_tsv(importer *from)
{
    return read_table(from, '\t');
}

static void begin_tsv(exporter *to)
{
    to->separator = '\t';
    write_header(to);
}

const text_format csv_format = {.name = "csv",
                                .has_names = true,
                                .read = read_csv,
                                .begin = begin_csv,
                                .write = write_pair,
                                .write_subject = write_subject,
                                .write_record = write_record};
const text_format tsv_format = {.name = "tsv",
                                .has_names = true,
                                .read = read_tsv,
                                .begin = begin_tsv,
                                .write = write_pair,
                                .write_subject = write_subject,
                                .write_record = write_record};
