/* The columns of a table that hold metadata: those that the user names, and those of our dumps. */
#ifndef TAGKV_CLI_FORMATS_COLUMNS_H
#define TAGKV_CLI_FORMATS_COLUMNS_H

#include "format.h"
#include "rows.h"

/* Zeroed, there are none. */
typedef struct metadata_columns {
    unsigned named; /* by the user: the bit of each attribute */
    unsigned ours;
    size_t columns[ATTRIBUTE_COUNT];
    buffer decoded;
} metadata_columns;

/* These two report their failures. `is_ours` says that `dump` wrote the table. */
bool columns_open(metadata_columns *found, const importer *from, const row *header, bool is_ours);
bool columns_take_row(metadata_columns *found, importer *from, const row *cells);

/* Whether the row is a subject's, and not a record's. */
bool columns_have_standing(const metadata_columns *found, const row *cells);

void columns_close(metadata_columns *found);

/* Each of these appends all the columns to a row, with a separator before each. */
void columns_write_header(exporter *to);
void columns_write_record(exporter *to, const tagkv_record *record);
void columns_write_subject(exporter *to, const char *subject, tags_bytes objections);

#endif
