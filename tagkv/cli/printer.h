/* Rows of named fields on standard output, in the style that a person or a program asked for. */
#ifndef TAGKV_CLI_PRINTER_H
#define TAGKV_CLI_PRINTER_H

#include "cli/command.h"
#include "formats/json_fields.h"
#include "output.h"

typedef enum print_style {
    STYLE_TABLE,  /* a row to a line, with tabs between its fields and "-" for what it lacks */
    STYLE_FIELDS, /* a name and a value to a line */
    STYLE_JSON_LINES,
    STYLE_JSON, /* one object: the first row's fields, and an array for each section */
    STYLE_CSV   /* one table, whose first column names the section */
} print_style;

enum {
    MAX_PRINTED_COLUMNS = 32
};

/* It must not move while it is open. */
typedef struct printer {
    print_style style;
    output out;
    json_writer json;
    bool is_in_row;
    const char *section;
    const char *const *columns;
    span cells[MAX_PRINTED_COLUMNS]; /* of a CSV row, in `scratch` */
    buffer scratch;
} printer;

/* JSON Lines with --json, and otherwise `usual`. */
print_style style_asked_for(const invocation *call, print_style usual);

/* Returns false after reporting why. Close it in any case. */
bool printer_open(printer *to, print_style style);

static inline bool printer_is_json(const printer *to)
{
    return to->style == STYLE_JSON_LINES || to->style == STYLE_JSON;
}

/* Names the columns, up to a NULL. A table shows them on a terminal; CSV needs them. */
void printer_name_columns(printer *to, const char *const *columns);

void printer_begin_section(printer *to, const char *name);

/* A NULL text or `data`, and a time of 0, are absent. */
void printer_bytes(printer *to, const char *name, tags_bytes bytes);
void printer_text(printer *to, const char *name, const char *text);
void printer_time(printer *to, const char *name, uint64_t time_ms);
void printer_number(printer *to, const char *name, uint64_t number);
void printer_truth(printer *to, const char *name, bool truth);
void printer_terms(printer *to, const char *name, tags_bytes terms, tagkv_kind kind);

void printer_end_row(printer *to);

/* A whole row. */
void printer_record(printer *to, tags_bytes ns, const tagkv_record *record, bool with_value);

/* For long output, which may then block while the store is held. */
bool printer_flush_if_full(printer *to);

/* The same for a visitor, which can only pass on a failure that has been reported. */
tags_status printer_go_on(printer *to);

/* If the work failed, what is yet to be written is dropped. Returns whether all went well. */
bool printer_close(printer *to, bool work_succeeded);

#endif
