/*
 * After a salvage, any edge may be missing, have a type that lost its name, or hang from
 * TAGS_LOST_AND_FOUND. But each edge's form says what it was. So a mend takes the graph apart,
 * noting what is known of each s-node, and builds it again.
 */
#ifndef TAGKV_MEND_MENDING_H
#define TAGKV_MEND_MENDING_H

#include "../records/annex.h"

enum {
    MOST_OLD_TYPES = 4,
    FIRST_SNODE = 3 /* that a store's user makes: here, the default namespace */
};

enum role {
    ROLE_OTHER, /* a namespace, a shelf, a companion or an annex */
    ROLE_SUBJECT,
    ROLE_OFFICE,
    ROLE_LOG
};

struct dossier {
    tags_id id; /* zero if the number has not been met */
    enum role role;
    tags_bytes name;
    tags_bytes quota;
    tags_bytes rules; /* of an annex */
    tags_id owner;    /* the namespace of a companion or an annex, or the annex of a subject */
    tags_veil veil;   /* of a subject's name */
    bool swept;
    bool on_roster; /* or, for a subject, among those who are leaving */
};

struct mending {
    tagkv_txn *txn;
    tags_reporter *report;
    void *context;
    tags_type found_type;
    tags_type old_types[MOST_OLD_TYPES]; /* then zeroes */
    struct dossier *dossiers;            /* by number */
    size_t count;
    bool has_default;
};

/* Leaves in each s-node only the leaves that are not derived from others, and no link to it. */
tags_status mend_take_apart(struct mending *mending, tags_id root);

/* These build it again, in this order. The last may call tags_release. */
tags_status mend_office(struct mending *mending, tags_id root);
tags_status mend_records(struct mending *mending);

__attribute__((format(printf, 3, 4))) void mend_tell(const struct mending *mending, tags_id snode,
                                                     const char *format, ...);

/* Drops an s-node. Its key is destroyed only if it is `erasing`, since backups may need that. */
tags_status mend_drop(const struct mending *mending, tags_id snode, bool erasing);

#endif
