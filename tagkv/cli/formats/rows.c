/* libcsv is fed a line at a time, so that it never holds more than one row, and faults have a line.
 */
#include "rows.h"

#include <tags/tagkv.h>

#include "importer.h"
#include "text.h"

#define STRICT (CSV_STRICT | CSV_STRICT_FINI)
#define MAX_ROW_SIZE (TAGKV_MAX_VALUE_SIZE / 2 * 3) /* fits the largest pair in base64 */

enum {
    MAX_CELLS = 1 << 20
};

typedef struct row_builder {
    row *cells;
    bool is_whole;
} row_builder;

static void on_cell(void *text, size_t size, void *context)
{
    row *cells = ((row_builder *)context)->cells;
    span place = {cells->text.size, size};
    if (cells->count > MAX_CELLS || !buffer_append(&cells->text, text, size) ||
        !buffer_append(&cells->spans, &place, sizeof place)) {
        return;
    }
    cells->count++;
}

static void on_row_end(int terminator, void *context)
{
    (void)terminator;
    ((row_builder *)context)->is_whole = true;
}

/* libcsv would trim the spaces around a cell. */
static int is_never_space(unsigned char character)
{
    (void)character;
    return false;
}

void row_free(row *cells)
{
    buffer_free(&cells->spans);
    buffer_free(&cells->text);
}

void rows_open(row_reader *rows, input *in, char separator, bool is_trial)
{
    *rows = (row_reader){.in = in, .is_trial = is_trial};
    csv_init(&rows->parser, CSV_REPALL_NL | (is_trial ? 0 : STRICT));
    csv_set_delim(&rows->parser, (unsigned char)separator);
    csv_set_space_func(&rows->parser, is_never_space);
}

void rows_close(row_reader *rows)
{
    csv_free(&rows->parser);
}

static bool parse_line(row_reader *rows, tags_bytes line, row_builder *builder)
{
    struct csv_parser *parser = &rows->parser;
    /* Its buffer grows by this much at a time, which must not stay small for a large cell. */
    csv_set_blk_size(parser, csv_get_buffer_size(parser) / 2 + 4096);
    const char *text = line.data;
    size_t at = 0;
    while ((at += csv_parse(parser, text + at, line.size - at, on_cell, on_row_end, builder)) <
           line.size) {
        if (csv_error(parser) != CSV_EPARSE) {
            return input_report(rows->in, rows->in->line_number, "out of memory");
        }
        if (parser->quoted) {
            return input_report(rows->in, builder->cells->line_number,
                                "text follows the closing quote of cell %zu; put the whole cell in "
                                "quotes, and double each quote inside it",
                                builder->cells->count + 1);
        }
        /* A quote inside a cell that does not start with one, as in 5" nail, can only be itself. */
        csv_set_opts(parser, CSV_REPALL_NL);
        csv_parse(parser, text + at++, 1, on_cell, on_row_end, builder);
        csv_set_opts(parser, CSV_REPALL_NL | STRICT);
    }
    return true;
}

static bool check_size(const row_reader *rows, const row *cells)
{
    if (cells->count > MAX_CELLS) {
        return input_report(rows->in, cells->line_number, "more cells than the limit of %d",
                            MAX_CELLS);
    }
    if (cells->text.size + rows->parser.entry_pos > MAX_ROW_SIZE) {
        return input_report(rows->in, cells->line_number,
                            "the row is over the limit of 1.5 GiB; is a closing quote missing?");
    }
    return !cells->text.failed && !cells->spans.failed;
}

static bool take_line(row_reader *rows, tags_bytes line, row_builder *builder)
{
    if (!rows->is_trial &&
        !importer_check_encoding(rows->in, line,
                                 "save the file as \"CSV UTF-8\", or convert it with iconv")) {
        return false;
    }
    if (rows->in->line_number == builder->cells->line_number) {
        text_take_byte_order_mark(&line); /* on any row, because files get concatenated */
    }
    return parse_line(rows, line, builder) && check_size(rows, builder->cells);
}

static input_result read_row(row_reader *rows, row *cells)
{
    cells->line_number = rows->in->line_number + 1;
    cells->count = cells->spans.size = cells->text.size = 0;
    row_builder builder = {cells, false};
    while (!builder.is_whole) {
        tags_bytes line;
        input_result next = input_next_whole_line(rows->in, &line);
        if (next == INPUT_END && csv_fini(&rows->parser, on_cell, on_row_end, &builder) != 0) {
            input_report(rows->in, cells->line_number,
                         "the quote that opens cell %zu is never closed", cells->count + 1);
            return INPUT_FAILED;
        }
        if (next == INPUT_END) {
            return !check_size(rows, cells) ? INPUT_FAILED : builder.is_whole ? INPUT_LINE : next;
        }
        if (next == INPUT_FAILED || !take_line(rows, line, &builder)) {
            return INPUT_FAILED;
        }
    }
    return INPUT_LINE;
}

input_result rows_next(row_reader *rows, row *cells)
{
    input_result next;
    do {
        next = read_row(rows, cells);
        cells->width = cells->count;
        while (cells->width > 0 && text_trim(row_cell(cells, cells->width - 1)).size == 0) {
            cells->width--;
        }
    } while (next == INPUT_LINE && cells->width == 0);
    return next;
}
