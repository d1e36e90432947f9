/*
 * The cells of our own CSV and TSV, which hold any bytes and never act as a formula.
 *
 * A cell that would is escaped: as 'TEXT, with the apostrophe that spreadsheets use, or as
 * base64:DIGITS. A third column says which cells of the row are. Only a file that has that column
 * is unescaped, so an apostrophe in anyone else's stays where it is.
 */
#ifndef TAGKV_CLI_FORMATS_CELL_H
#define TAGKV_CLI_FORMATS_CELL_H

#include <tags/tagkv.h>

#include "rows.h"

/* These two leave the row open. */
void cell_write_header(buffer *text, char separator);
void cell_write_pair(buffer *text, const tagkv_pair *pair, char separator);

/* A cell that needs no mark: text that looks escaped is escaped too. */
void cell_write_text(buffer *text, tags_bytes bytes, char separator);

/* Returns false, and leaves the cell as it is, unless it is escaped. */
bool cell_unescape(tags_bytes *cell, buffer *decoded);

/* Zeroed, it unescapes nothing. */
typedef struct unescaper {
    bool is_ours;
    size_t columns[3]; /* of the key, the value and the marks, which a spreadsheet may have moved */
    tags_bytes pair[2];
    buffer decoded[2];
} unescaper;

/* Recognizes our header. These two report their failures. */
bool unescaper_open(unescaper *cells, const input *in, const row *header);
bool unescaper_take_row(unescaper *cells, const input *in, const row *written);

/* A cell of the latest row. */
tags_bytes unescaper_cell(const unescaper *cells, const row *written, size_t column);

void unescaper_close(unescaper *cells);

#endif
