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

void cell_write_header(buffer *text, char separator);
void cell_write_pair(buffer *text, const tagkv_pair *pair, char separator);

bool cell_is_our_header(const row *header);

/* Gives the key and the value of a row under our header. They may point into `decoded`. */
bool cell_unescape_pair(const input *in, const row *cells, buffer decoded[2], tags_bytes pair[2]);

#endif
