/* A record's terms: as the list that is stored, and as a set that can be edited. */
#ifndef TAGKV_RECORDS_TERMS_H
#define TAGKV_RECORDS_TERMS_H

#include "../text.h"

/* It holds no texts, only pointers to them. */
struct term_set {
    size_t count;
    tagkv_term terms[TAGKV_MAX_TERMS];
};

tags_status terms_check(const tagkv_term *terms, size_t count);

bool terms_have(tags_bytes list, tagkv_term term);

/* The TAGKV_KIND_BIT of each kind in the list. */
unsigned terms_kinds(tags_bytes list);

/* Whether a record with these terms may be kept in a region, which may be "". */
bool terms_allow_region(tags_bytes list, const char *region);

/* Adding a term that is there does nothing. TAGS_LIMIT if there would be too many. */
tags_status term_set_add(struct term_set *set, tagkv_term term);
tags_status term_set_add_list(struct term_set *set, tags_bytes list);

/* Starts a set from a list, with the changes that `metadata` asks for. */
tags_status term_set_edit(struct term_set *set, tags_bytes list, const tagkv_metadata *metadata);

bool term_set_equals(const struct term_set *set, tags_bytes list);

/* Writes a list of up to MOST_TERMS_BYTES. */
tags_bytes term_set_write(const struct term_set *set, void *room);

#endif
