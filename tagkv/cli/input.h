/* A file or standard input, read whole or by the line. */
#ifndef TAGKV_CLI_INPUT_H
#define TAGKV_CLI_INPUT_H

#include <tags/tags.h>

#include "buffer.h"

#define INPUT_MAX_LINE_SIZE ((size_t)INT32_MAX)

typedef struct input {
    const char *name; /* for messages */
    int descriptor;
    uint64_t file_size; /* 0 unless it is a regular file */
    uint64_t bytes_read;
    uint64_t line_number; /* of the latest line returned */
    buffer held;
    size_t consumed; /* the bytes of `held` that were returned as lines */
    bool ended;
} input;

typedef enum input_result {
    INPUT_LINE,
    INPUT_END,
    INPUT_FAILED
} input_result;

/* "-" is standard input. Every failure in this module is reported. */
bool input_open(input *in, const char *path);
void input_close(input *in);

/* Reads into `held` until the input ends or `held` has more than `limit` bytes. */
bool input_read_all(input *in, size_t limit);

/* Returns a line without its newline, valid until the next call. */
input_result input_next_line(input *in, tags_bytes *line);

#endif
