/* Finds a table's separator and its header, by looking for the columns that the user named. */
#ifndef TAGKV_CLI_FORMATS_HEADER_H
#define TAGKV_CLI_FORMATS_HEADER_H

#include "rows.h"

typedef struct layout {
    char separator;
    uint64_t header_line;
} layout;

/*
 * Looks ahead in the input, and consumes only a first line such as "sep=;". If no row has the
 * columns, of which `value_name` may be NULL, gives the likeliest header for a message to list.
 */
bool header_locate(input *in, char usual_separator, const char *key_name, const char *value_name,
                   layout *found);

/* The name of a column, without padding. */
tags_bytes header_name(const row *header, size_t column);

bool header_has(const row *header, const char *name);

/* Finds a column in any letter case, preferring an exact match, or reports why it cannot. */
bool header_find(const input *in, const row *header, const char *name, size_t *column);

/* Reports `cause`, followed by the names of the columns. Returns false. */
bool header_refuse(const input *in, const row *header, const char *cause);

/* Refuses a header that has a name twice. */
bool header_check_distinct(const input *in, const row *header);

#endif
