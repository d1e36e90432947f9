/* What the reader of a format is given: the input, and a place to send its pairs. */
#ifndef TAGKV_CLI_FORMATS_IMPORTER_H
#define TAGKV_CLI_FORMATS_IMPORTER_H

#include "input.h"

/* The bytes last only for the call. A call that returns false has reported why. */
typedef struct pair_sink {
    bool (*put)(void *context, tags_bytes key, tags_bytes value);
    /* The pairs that follow are of this database. The unnamed one has an empty name. */
    bool (*enter)(void *context, tags_bytes database);
    void *context;
} pair_sink;

typedef struct importer {
    input in;
    const char *key_name; /* the column or field that --key names, or NULL */
    const char *value_name;
    pair_sink sink;
} importer;

/* Sends on a pair that was read at a line, unless it is too large. */
bool importer_put(importer *from, uint64_t line_number, tags_bytes key, tags_bytes value);

/* Refuses the latest line unless it is UTF-8. `advice` says what to do. */
bool importer_check_encoding(const input *in, tags_bytes line, const char *advice);

/* Returns the next line that is not empty, without a byte order mark or a CR at its end. */
input_result importer_next_line(importer *from, tags_bytes *line);

#endif
