/* From an edge of a namespace or an index to what it stands for: the second hop. */
#ifndef TAGKV_RECORDS_ENTRY_H
#define TAGKV_RECORDS_ENTRY_H

#include "annex.h"

enum {
    ENTRY_WINDOW = 64 /* the most that one call takes */
};

enum entry_state {
    ENTRY_ABSENT,
    ENTRY_PLAIN,  /* a pair in the namespace itself */
    ENTRY_RECORD, /* which may have expired */
    ENTRY_SHUT    /* a reference to a subject who is being erased, or whose key is gone */
};

struct entry {
    enum entry_state state;
    tags_veil veil; /* unless absent or plain */
    tags_id holder; /* the subject; or a plain pair's leaf */
    unsigned grain; /* of a record that expires */
    /* The value's `data` is NULL until it is loaded. So is the size of a plain one 0. */
    tagkv_record record;
};

static inline bool is_apart(const struct entry *entry)
{
    return entry->state == ENTRY_RECORD && entry->record.value.size > MOST_INLINE_VALUE;
}

static inline bool is_live(tagkv_txn *txn, const struct entry *entry)
{
    return entry->state == ENTRY_PLAIN ||
           (entry->state == ENTRY_RECORD &&
            (entry->record.expires_ms == TAGKV_NEVER || entry->record.expires_ms > txn_time(txn)));
}

/* Takes edges that have been looked up or listed, with or without their bytes. */
tags_status entries_resolve(const struct annex *annex, const tags_edge *edges,
                            struct entry *entries, size_t count);

/* Looks up the label of each of `edges` in the namespace, and resolves it. Reads no large value. */
tags_status entries_look_up(const struct annex *annex, tags_edge *edges, struct entry *entries,
                            size_t count);

/* Decodes a record that has been found, with its bytes, in a subject. It leaves `veil` alone. */
tags_status entry_decode(tags_id subject, const tags_edge *edge, struct entry *entry);

/* Loads a plain or a record's value, if that has not been; or without `whole`, only its size. */
tags_status entry_load(const struct annex *annex, struct entry *entry, bool whole);

/* Writes a record as it is stored. `room` has MOST_RECORD_BYTES. */
tags_bytes entry_encode(const struct entry *entry, void *room);

#define MOST_RECORD_BYTES                                                                          \
    (sizeof(struct stored_record) + TEXT_BYTES + MOST_TERMS_BYTES + MOST_INLINE_VALUE)

#endif
