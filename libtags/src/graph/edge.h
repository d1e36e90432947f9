/*
 * Edges. Each is an entry in its source's table, which points at a node that holds the label:
 * a leaf, which is also the destination, or a link, which holds the destination's ID.
 */
#ifndef TAGS_EDGE_H
#define TAGS_EDGE_H

#include "base/bits.h"
#include "edges/table.h"
#include "graph/vertex.h"

/* One label, on its way through one source's table. It must not be copied once started. */
struct lookup {
    struct stored_label label;
    uint64_t number; /* what a numbered label's bytes point at */
    uint64_t type_line;
    struct probe probe;
    uint64_t candidate; /* the offset to try next, or 0 */
};

uint64_t label_hash(const tags_group *group, const struct stored_label *label);

#define RANK_SHIFT 2 /* a rank is the top of a label's hash */

tags_label public_label(tags_group *group, const struct stored_label *label);

/* `number` receives what a numbered label's bytes point at. */
static inline struct stored_label stored_label_of(const tags_label *label, uint64_t *number)
{
    if (label->name.data != NULL) {
        bool veiled = label->number == TAGS_VEILED && label->name.size == sizeof(tags_veil);
        return (struct stored_label){label->name.data, (uint32_t)label->name.size,
                                     (uint16_t)label->type, !veiled};
    }
    *number = label->number;
    return (struct stored_label){(const uint8_t *)number, highest_bit(label->number | 1) / 8 + 1,
                                 (uint16_t)label->type, false};
}

/* Finds the line of a type that a caller names. */
tags_status edge_type_line(tags_group *group, tags_type type, uint64_t *line);

/* A lookup has three steps, so that a batch can fetch what each needs for all at once. */
tags_status lookup_start(tags_group *group, uint64_t table, const tags_label *label,
                         struct lookup *lookup);
void lookup_advance(tags_group *group, struct lookup *lookup);
bool lookup_finish(tags_group *group, const struct place *source, struct lookup *lookup,
                   struct node *holder);

/* lookup_finish for a change. The holder is good only for edge_set, and may still be sealed. */
bool lookup_finish_blind(tags_group *group, const struct place *source, struct lookup *lookup,
                         struct node *holder);

/* lookup_start for a label that is already in `lookup`. */
void lookup_aim(tags_group *group, uint64_t table, struct lookup *lookup);

/* Starts to fetch a node's newest edges, which are often all that it has. */
void edges_prefetch(struct view *view, const struct place *source);

tags_id link_dest(const struct node *link);

/* Fills in all of `edge` but its label from the opened node that holds it. */
void edge_describe(tags_group *group, const struct node *holder, bool with_bytes, tags_edge *edge);

/*
 * Makes `made` the holder of a finished lookup's label, in place of `old`, storing it if it has
 * no address yet. Either may be NULL.
 * Returns whether the table changed shape.
 */
bool edge_set(tags_group *group, const struct place *source, struct lookup *lookup,
              const struct node *old, struct node *made);

static inline struct node leaf_of(uint32_t magic, tags_bytes bytes)
{
    return (struct node){.role = ROLE_LEAF, .magic = magic, .data = bytes.data, .size = bytes.size};
}

/* Deletes all of a source's edges. */
void edges_clear(tags_group *group, const struct place *source);

#endif
