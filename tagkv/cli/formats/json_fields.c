#include "json_fields.h"

#include <stdio.h>

#include "base64.h"
#include "text.h"
#include "times.h"

bool json_can_hold(tags_bytes bytes)
{
    return bytes.size <= TEXT_MAX_SIZE && text_first_error(bytes) == NULL;
}

/* The generator passes a number on as it is, so that the digits need no copy and no escapes. */
static void write_base64(json_writer to, const char *opening, tags_bytes bytes)
{
    yajl_gen_number(to.generator, opening, strlen(opening));
    base64_encode(to.text, bytes);
    buffer_append_string(to.text, "\"");
}

static void write_text(json_writer to, const char *string)
{
    tags_bytes text = text_of(string);
    if (json_can_hold(text)) {
        yajl_gen_string(to.generator, text.data, text.size);
    } else {
        write_base64(to, "\"\\u001A", text);
    }
}

void json_name(json_writer to, const char *name)
{
    yajl_gen_string(to.generator, (const unsigned char *)name, strlen(name));
}

void json_text(json_writer to, const char *name, const char *text)
{
    json_name(to, name);
    if (text != NULL) {
        write_text(to, text);
    } else {
        yajl_gen_null(to.generator);
    }
}

void json_bytes(json_writer to, const char *name, tags_bytes bytes)
{
    if (bytes.data == NULL) {
        json_text(to, name, NULL);
    } else if (json_can_hold(bytes)) {
        json_name(to, name);
        yajl_gen_string(to.generator, bytes.data, bytes.size);
    } else {
        char longer[32];
        snprintf(longer, sizeof longer, "%s_base64", name);
        json_name(to, longer);
        write_base64(to, "\"", bytes);
    }
}

static unsigned kinds_among(tags_bytes terms)
{
    unsigned kinds = 0;
    for (tagkv_term term; tagkv_next_term(&terms, &term);) {
        kinds |= TAGKV_KIND_BIT(term.kind);
    }
    return kinds;
}

void json_terms(json_writer to, const char *name, tags_bytes terms, tagkv_kind kind)
{
    json_name(to, name);
    if ((kinds_among(terms) & TAGKV_KIND_BIT(kind)) == 0) {
        yajl_gen_number(to.generator, "[]",
                        2); /* which the generator would indent as three lines */
        return;
    }
    yajl_gen_array_open(to.generator);
    for (tagkv_term term; tagkv_next_term(&terms, &term);) {
        if (term.kind == kind) {
            write_text(to, term.text);
        }
    }
    yajl_gen_array_close(to.generator);
}

void json_metadata(json_writer to, const tagkv_record *record, bool with_empty)
{
    unsigned kinds = kinds_among(record->terms);
    if (with_empty || record->subject != NULL) {
        json_text(to, attribute_names[ATTRIBUTE_SUBJECT], record->subject);
    }
    for (tagkv_kind kind = TAGKV_PURPOSE; kind <= TAGKV_REGION; kind++) {
        if (with_empty || (kinds & TAGKV_KIND_BIT(kind)) != 0) {
            json_terms(to, attribute_names[kind], record->terms, kind);
        }
    }
    /* Always, or a load would give the record the default of its new namespace. */
    json_text(to, attribute_names[ATTRIBUTE_EXPIRES],
              record->expires_ms != TAGKV_NEVER ? date_format(record->expires_ms).text : "never");
}

void json_end_line(json_writer to)
{
    yajl_gen_map_close(to.generator);
    yajl_gen_reset(to.generator, "\n");
}
