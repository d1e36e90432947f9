/* The validator of registries, and of the counts that their lines keep. */
#ifndef TAGS_REGISTRY_CHECK_H
#define TAGS_REGISTRY_CHECK_H

#include "heap/census.h"

/* A registry whose array has been checked. */
struct roll {
    struct audit *audit;
    enum root_line registry;
    const char *what;
    struct registry_root root; /* zeroes if the registry cannot be followed */
    bool usable;
};

typedef void roll_visitor(void *context, uint32_t number, uint64_t line, const void *words);

void roll_open(struct roll *roll, struct census *census, enum root_line registry);

/* Checks the free list and the count, and visits each line that is in use. */
void roll_call(const struct roll *roll, roll_visitor *visit, void *context);

/* Reads a number's line, or zeroes if it has none. False if damage hides the answer. */
bool roll_read(const struct roll *roll, uint64_t number, void *out);

/*
 * A count for each number of a registry: what is stored is added, and what is found is taken away.
 * Past a million numbers they share cells, with weights that tell them apart.
 */
struct balance {
    const struct roll *roll;
    uint64_t *cells;
    uint64_t size;
};

void balance_open(struct balance *balance, const struct roll *roll);
void balance_add(struct balance *balance, uint64_t number, uint64_t amount);

/* Reports each count of `what` that is not even, and frees the balance. */
void balance_close(struct balance *balance, const char *what);

#endif
