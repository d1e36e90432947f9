/*
 * The model of the graph workload. The root has an edge to each of a few s-nodes, called folders.
 * A folder's edges, called items, lead to leaves or to plain nodes.
 */
#ifndef POWER_GRAPH_MODEL_H
#define POWER_GRAPH_MODEL_H

#include "workload.h"

#define FOLDERS 4
#define CROWD_EDGE FOLDERS
#define ITEMS 128
#define TYPE_NAME "item"
#define NODE_MAGIC 7 /* tells a plain node from a leaf */

struct item {
    secret name;  /* or 0, if the label is the item's number */
    secret value; /* or 0, if there is no such item */
    uint32_t size;
    uint32_t magic;
};

struct folder {
    uint32_t mode; /* or 0, if there is no such folder */
    struct item items[ITEMS];
};

/* One more s-node, with enough equal leaves that its table has several segments. */
struct crowd {
    uint32_t value; /* or 0, if there is no crowd */
    uint32_t count;
};

struct graph {
    struct secrets stained; /* the digest covers all the rest */
    uint64_t has_type;
    struct crowd crowd;
    struct folder folders[FOLDERS];
};

/* A named label is a marker and then the item's number. */
struct name {
    uint8_t bytes[MARKER_BYTES + 1];
};

tags_label graph_label(tags_type type, size_t number, secret name, struct name *buffer);

uint64_t graph_digest_group(tags_group *group);
uint64_t graph_digest_store(tags_store *store);
uint64_t graph_digest_state(const void *state);
void graph_list_secrets(const void *state, struct secrets *live);

#endif
