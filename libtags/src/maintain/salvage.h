/* What the two halves of a salvage share: salvage.c copies vertices, and salvage_edges.c edges. */
#ifndef TAGS_SALVAGE_H
#define TAGS_SALVAGE_H

#include "maintain/copy.h"
#include "maintain/wreck.h"

/* The entries of the wreck's lists that belong to one s-node. */
struct share {
    uint32_t snode;
    const struct wound *wounds;
    size_t wound_count;
    const struct member *members;
    size_t member_count;
    struct stray *strays;
    size_t stray_count;
    uint64_t key;      /* in an encrypted store; 0 until it is known */
    unsigned searches; /* of the keyring for it */
};

struct salvage {
    struct wreck wreck;
    struct copy copy;
    struct census census;
    struct share share; /* that is being copied */
    tags_reporter *report;
    void *context;
    uint64_t losses;
    uint64_t nodes;      /* copied, of those that are not leaves */
    uint16_t found_type; /* the number of TAGS_LOST_AND_FOUND, or 0 until it is needed */
    uint64_t found_count;
    uint64_t source; /* whose table is being read: its number in the wreck */
};

__attribute__((format(printf, 2, 3))) void salvage_lose(struct salvage *salvage, const char *format,
                                                        ...);

/* Whether the copy has an s-node. One whose line is lost is made on this first sign of it. */
bool salvage_snode(struct salvage *salvage, uint32_t number);

/* wreck_load and node_open, for a node of the share. Wipes the plaintext of the one before it. */
bool salvage_load(struct salvage *salvage, uint64_t address, uint64_t source, struct node *node);

/* Whether such a node's data is sound. */
bool salvage_check_data(struct salvage *salvage, const struct node *node);

/* A number for a node that had none, or whose own is not known. */
uint32_t salvage_number(struct salvage *salvage);

/* Copies the edges of all that is in the share, whose nodes have been copied. */
void salvage_edges(struct salvage *salvage);

/* Gives an s-node a numbered edge of the type TAGS_LOST_AND_FOUND. */
void salvage_attach(struct salvage *salvage, uint32_t snode, tags_id dest);

#endif
