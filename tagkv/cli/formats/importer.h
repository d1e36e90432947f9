/* What the reader of a format is given: the input, and a place to send its pairs. */
#ifndef TAGKV_CLI_FORMATS_IMPORTER_H
#define TAGKV_CLI_FORMATS_IMPORTER_H

#include "attributes.h"
#include "input.h"

/* The bytes last only for the call. A call that returns false has reported why. */
typedef struct pair_sink {
    bool (*put)(void *context, tags_bytes key, tags_bytes value);
    /* The pairs that follow are of this database. The unnamed one has an empty name. */
    bool (*enter)(void *context, tags_bytes database);
    void *context;
    bool (*object)(void *context, const char *subject, const char *purpose);
} pair_sink;

typedef struct importer {
    input in;
    const char *key_name; /* the column or field that --key names, or NULL */
    const char *value_name;
    const char *attribute_names[ATTRIBUTE_COUNT]; /* the same for metadata */
    bool needs_subject;                           /* in every row */
    pair_sink sink;
    draft metadata; /* of the pair that is being read, or sent; the importer's owner frees it */
} importer;

/* Adds one text to `metadata`, exactly. */
bool importer_add(importer *from, uint64_t line_number, attribute which, tags_bytes text);

/* The same for what a person typed: it is trimmed, may be blank, and may list several texts. */
bool importer_add_cell(importer *from, uint64_t line_number, attribute which, tags_bytes cell);

/* Follows the report that the input has no column or field for `which`. Returns false. */
bool importer_advise_on_missing(const importer *from, attribute which);

/* Sends on the standing objections in `metadata`, which must have a subject and nothing else. */
bool importer_put_subject(importer *from, uint64_t line_number);

/* Sends on a pair that was read at a line, with `metadata`, unless it is too large. */
bool importer_put(importer *from, uint64_t line_number, tags_bytes key, tags_bytes value);

/* Refuses the latest line unless it is UTF-8. `advice` says what to do. */
bool importer_check_encoding(const input *in, tags_bytes line, const char *advice);

/* Returns the next line that is not empty, without a byte order mark or a CR at its end. */
input_result importer_next_line(importer *from, tags_bytes *line);

#endif
