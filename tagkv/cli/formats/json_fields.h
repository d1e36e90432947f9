/* Writes the fields of JSON objects, and records as such fields. */
#ifndef TAGKV_CLI_FORMATS_JSON_FIELDS_H
#define TAGKV_CLI_FORMATS_JSON_FIELDS_H

#include "attributes.h"
#include "json_string.h"

/* No text holds a control character, so this one marks the base64 of a text that is not UTF-8. */
#define JSON_BASE64_MARK "\x1a"

typedef struct json_writer {
    yajl_gen generator; /* from json_string_open */
    buffer *text;       /* to which that appends */
} json_writer;

/* Whether bytes can be written as a string, rather than in base64. */
bool json_can_hold(tags_bytes bytes);

/* A field's name. The caller writes its value. */
void json_name(json_writer to, const char *name);

/* `text` may be NULL. */
void json_text(json_writer to, const char *name, const char *text);

/* Under NAME, or NAME_base64 if need be. Null if `bytes.data` is NULL. */
void json_bytes(json_writer to, const char *name, tags_bytes bytes);

/* An array of the texts of one kind. */
void json_terms(json_writer to, const char *name, tags_bytes terms, tagkv_kind kind);

/* Unless `with_empty`, it leaves out a missing subject and the kinds that the record lacks. */
void json_metadata(json_writer to, const tagkv_record *record, bool with_empty);

/* Closes an object that is all of a line. */
void json_end_line(json_writer to);

#endif
