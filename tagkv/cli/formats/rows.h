/* Splits CSV or TSV into rows of cells, each exactly as written but for its quotes. */
#ifndef TAGKV_CLI_FORMATS_ROWS_H
#define TAGKV_CLI_FORMATS_ROWS_H

#include <csv.h>

#include "input.h"

typedef struct row {
    uint64_t line_number; /* where it starts */
    size_t count;         /* of cells */
    size_t width;         /* the same, without the blank ones at the end */
    buffer spans;
    buffer text;
} row;

/* Cells beyond `count` are empty. */
static inline tags_bytes row_cell(const row *cells, size_t column)
{
    span place = {0};
    if (column < cells->count) {
        memcpy(&place, cells->spans.data + column * sizeof place, sizeof place);
    }
    return buffer_part(&cells->text, place);
}

void row_free(row *cells);

typedef struct row_reader {
    input *in;
    bool is_trial; /* of a separator that may be wrong: faults are let through */
    struct csv_parser parser;
} row_reader;

void rows_open(row_reader *rows, input *in, char separator, bool is_trial);
void rows_close(row_reader *rows);

/* Reads the next row that is not blank. */
input_result rows_next(row_reader *rows, row *cells);

#endif
