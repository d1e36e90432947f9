/*
 * Reads requests: RESP's arrays of bulk strings, or lines of words as typed by hand. Nothing nests.
 * The arguments of an array are not copied, and the bytes are not changed, so a request can be read
 * again, as those of a transaction are.
 */
#ifndef TAGKV_SERVER_REQUEST_H
#define TAGKV_SERVER_REQUEST_H

#include "protocol/spool.h"

enum {
    REQUEST_MAX_LINE = 64 << 10
};

typedef struct request_limits {
    size_t bytes;
    size_t arguments;
} request_limits;

/* How far an incomplete request has been checked, so that no byte is looked at again and again. */
typedef struct request_progress {
    size_t offset;
    size_t arguments_left;
} request_progress;

/* Zeroed, it is ready for use, and may be used for one request after another. */
typedef struct request {
    tags_bytes *arguments; /* the first is the command's name */
    size_t count;          /* 0 for an empty line or array, which asks nothing */
    size_t size;           /* on the wire */
    const char *problem;   /* of a malformed one */
    size_t capacity;
    spool words; /* of a line, without their quotes */
} request;

typedef enum request_result {
    REQUEST_WHOLE,
    REQUEST_INCOMPLETE,
    REQUEST_MALFORMED /* or over a limit */
} request_result;

/*
 * Reads the request at the start of `bytes`. `progress` starts zeroed; after REQUEST_INCOMPLETE,
 * pass it again with the same bytes and more. The arguments last until the next call, or if
 * request_is_in_place, as long as `bytes`.
 */
request_result request_read(request *next, tags_bytes bytes, const request_limits *limits,
                            request_progress *progress);

static inline bool request_is_in_place(const request *last)
{
    return spool_size(&last->words) == 0;
}

/* Zeroes what it has copied, and gives back what a large request took. */
void request_rest(request *last);

void request_free(request *last);

#endif
