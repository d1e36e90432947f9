/* The parts of a record's metadata, as options and files give them and as output shows them. */
#ifndef TAGKV_CLI_FORMATS_ATTRIBUTES_H
#define TAGKV_CLI_FORMATS_ATTRIBUTES_H

#include <tags/privacy.h>

#include "buffer.h"

/* Each tagkv_kind is an attribute too. */
typedef unsigned attribute;
enum {
    ATTRIBUTE_SUBJECT = 0,
    ATTRIBUTE_EXPIRES = TAGKV_REGION + 1,
    ATTRIBUTE_STANDING, /* objections that are the subject's, and not one record's */
    ATTRIBUTE_COUNT
};

#define ATTRIBUTE_BIT(which) (1U << (which))

/* Of fields and columns: "subject", "purposes" and so on. */
extern const char *const attribute_names[ATTRIBUTE_COUNT];

/* ATTRIBUTE_COUNT if there is none of that name. */
attribute attribute_named(tags_bytes name);

static inline bool attribute_is_list(attribute which)
{
    return which != ATTRIBUTE_SUBJECT && which != ATTRIBUTE_EXPIRES;
}

/* ---- Reading them ---- */

/* Metadata that is being put together. Zeroed, it names nothing. */
typedef struct draft {
    unsigned named;  /* the bit of each attribute that is to be replaced */
    unsigned filled; /* of those that are not replaced by nothing */
    uint64_t expires_ms;
    uint64_t ttl_ms; /* instead; it counts from when the draft is used */
    size_t term_count;
    buffer texts; /* each is a byte for its attribute, and a string */
} draft;

/* Why this is no subject, purpose or the like, as in "is empty"; or NULL. */
const char *text_fault(tags_bytes text);

/* Adds a text, or for an expiry a date, a period or "never". Returns its fault, or NULL. */
const char *draft_add(draft *metadata, attribute which, tags_bytes text);

/* Adds what `other` has for the attributes that `metadata` has not filled. Returns any fault. */
const char *draft_fill_from(draft *metadata, const draft *other);

/* `terms` has room for `term_count`. The result lasts until the draft changes. */
tagkv_metadata draft_metadata(const draft *metadata, tagkv_term *terms);

/* Keeps the memory, for the next row. */
void draft_reset(draft *metadata);
void draft_free(draft *metadata);

/* ---- Writing them ---- */

static inline bool record_has_metadata(const tagkv_record *record)
{
    return record->subject != NULL || record->expires_ms != TAGKV_NEVER || record->terms.size > 0;
}

/* Appends the texts of one kind, with `separator` between them. */
void terms_join(buffer *text, tags_bytes terms, tagkv_kind kind, const char *separator);

/* The same for any attribute of a record. */
void attribute_append(buffer *text, const tagkv_record *record, attribute which,
                      const char *separator);

#endif
