/* A namespace's annex: the s-node that finds its subjects, and indexes its records. */
#ifndef TAGKV_RECORDS_ANNEX_H
#define TAGKV_RECORDS_ANNEX_H

#include "../catalog.h"
#include "../layout.h"
#include "../leaf.h"

/* One namespace and its annex, as one group sees them. */
struct annex {
    tags_group *group;
    tags_type type;
    tags_id keys;
    tags_id id; /* no_id() if there is none, or it has not been looked for */
};

static inline struct annex annex_unopened(const tagkv_txn *txn)
{
    return (struct annex){txn_group(txn), txn->db->type, txn->db->keys, no_id()};
}

/* Finds the annex of a living namespace. That there is none is no error. */
tags_status annex_of(tagkv_txn *txn, tags_id ns, struct annex *annex);

/* The same for the transaction's namespace; or with `create`, makes one. */
tags_status annex_open(tagkv_txn *txn, bool create, struct annex *annex);

static inline tags_label annex_label(const struct annex *annex, uint64_t number)
{
    return tags_numbered(annex->type, number);
}

/* The labels of a term's heading and of a subject. `name` is "" for the nameless one. */
tags_veil veil_of_term(const struct annex *annex, tagkv_term term);
tags_veil veil_of_subject(const struct annex *annex, const char *name);

/* Finds a heading, or with `create` makes it. Otherwise, no_id() if there is none. */
tags_status heading_open(const struct annex *annex, tags_id snode, tags_label label, bool create,
                         tags_id *heading);

/* The same for the heading of the subjects who are leaving; see erase.h. */
static inline tags_status annex_leaving(const struct annex *annex, bool create, tags_id *heading)
{
    return heading_open(annex, annex->id, annex_label(annex, ANNEX_LEAVING), create, heading);
}

/* Deletes a heading if nothing is under it. */
tags_status heading_prune(const struct annex *annex, tags_id snode, tags_label label,
                          tags_id heading, bool *pruned);

/* The count of edges from a heading or an s-node, which may be no_id(). */
tags_status count_edges(tags_group *group, tags_id source, uint64_t *edges);

typedef tags_status subject_visitor(const struct annex *annex, tags_id subject,
                                    const tags_veil *name, void *context);

/* Visits each subject that is not leaving. The visit may unlink it, and call tags_release. */
tags_status annex_each_subject(const struct annex *annex, subject_visitor *visit, void *context);

typedef tags_status annex_visitor(tagkv_txn *txn, const struct annex *annex, void *context);

/* Visits the annex of each living namespace, with a view of `txn` in that namespace. */
tags_status annex_each(tagkv_txn *txn, annex_visitor *visit, void *context);

#endif
