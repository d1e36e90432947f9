/* The text formats that `load` reads and `dump` writes. */
#ifndef TAGKV_CLI_FORMATS_FORMAT_H
#define TAGKV_CLI_FORMATS_FORMAT_H

#include <tags/tagkv.h>

#include "importer.h"
#include "json_string.h"
#include "output.h"

/* What the writer of a format is given. It appends to `out.pending`. */
typedef struct exporter {
    output out;
    json_string_writer json;
    uint64_t pairs;     /* written so far */
    bool with_metadata; /* so `write_record` is used, and not `write` */

    /* For the format's own use. */
    uint64_t surveyed_size;
    char separator;
    buffer scratch; /* the exporter's owner frees it */
} exporter;

typedef struct text_format {
    const char *name; /* and the extension of its files */
    bool has_names;   /* of columns or fields, for --key and --value */

    /* Sends all of the input's pairs to the sink, or reports the first fault. */
    bool (*read)(importer *from);

    /* These are called in order, and all but `write` may be NULL. */
    bool (*survey)(exporter *to, const tagkv_pair *pair); /* may refuse, before any output */
    void (*begin)(exporter *to);
    void (*write)(exporter *to, const tagkv_pair *pair);
    void (*end)(exporter *to); /* only if every pair was written */

    /* NULL if the format holds no metadata. */
    void (*write_subject)(exporter *to, const char *subject, tags_bytes objections);
    void (*write_record)(exporter *to, const tagkv_record *record);
} text_format;

extern const text_format jsonl_format, csv_format, tsv_format, mdb_format, ldb_format;

/*
 * The format called `name`; if that is NULL, the one that the extension of `path` names; or else
 * JSON Lines. Returns NULL after reporting an unknown name.
 */
const text_format *format_choose(const char *name, const char *path);

#endif
