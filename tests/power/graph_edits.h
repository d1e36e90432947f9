/* Changes made to a store and to its model together. Each returns false if the group is spoiled. */
#ifndef POWER_GRAPH_EDITS_H
#define POWER_GRAPH_EDITS_H

#include "graph_model.h"

#define LARGEST_VALUE (1536 * KIB)

/* A writing group, and the state that it has led to so far. */
struct draft {
    tags_group *group;
    size_t depth; /* of nesting */
    tags_id root;
    tags_type type;
    struct graph graph;
};

/* Comes first in each outermost group. */
bool edit_start(struct draft *draft);

/* These make the folder if there is none. */
bool edit_put(struct draft *draft, size_t folder, size_t item, size_t size);
bool edit_toggle_secure(struct draft *draft, size_t folder);

bool edit_delete(struct draft *draft, size_t folder, size_t item);
bool edit_drop(struct draft *draft, size_t folder);

/* Adds leaves to the crowd or deletes them, until it has so many. At 0 it is dropped. */
bool edit_crowd(struct draft *draft, size_t count);

/* Makes and deletes many s-nodes, which fills the journal and the index and leaves the model. */
bool edit_churn(struct draft *draft);

#endif
