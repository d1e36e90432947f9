/* The data of suite wide. A shape turns a record's number and version into a pair. */
#ifndef BENCH_WIDE_SHAPES_H
#define BENCH_WIDE_SHAPES_H

#include "engines/engine.h"

enum {
    LONGEST_KEY = 256
};

struct shape {
    /* Writes the record's key, and returns its size. */
    size_t (*key)(char *key, uint32_t record);

    /* `bits` are random, and differ from version to version. */
    size_t (*value_size)(uint64_t bits);

    size_t typical_size; /* of a key and its value together, on average */
};

extern const struct shape counter_shape; /* big-endian integers, in the order of the records */
extern const struct shape user_shape;    /* "user:" and a decimal number */
extern const struct shape path_shape;    /* some 200 bytes, which differ only near the end */
extern const struct shape mixed_shape;   /* values of 8 bytes to 128 KiB, most of them small */
extern const struct shape varied_shape;  /* values of 16 to 511 bytes */

/* The pair points into `key`, which has room for LONGEST_KEY bytes. */
void shape_make(const struct shape *shape, uint32_t record, uint32_t version, char *key,
                struct pair *pair);

#endif
