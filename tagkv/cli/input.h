/* A file or standard input, read whole or by the line. */
#ifndef TAGKV_CLI_INPUT_H
#define TAGKV_CLI_INPUT_H

#include <tags/tags.h>

#include "buffer.h"

typedef struct input {
    const char *name; /* for messages */
    int descriptor;
    bool is_directory;
    uint64_t file_size; /* 0 unless it is a regular file */
    uint64_t bytes_read;
    uint64_t line_number; /* of the latest line returned */
    size_t longest_line;  /* about 2 GiB */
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

/* The same for a line that ends in LF, CRLF or CR, which is returned with it. */
input_result input_next_whole_line(input *in, tags_bytes *line);

/* Whether input_next_line can return without reading. */
bool input_holds_line(const input *in);

/* Reports something about a line. Returns false, for a failing caller. */
__attribute__((format(printf, 3, 4))) bool input_report(const input *in, uint64_t line_number,
                                                        const char *format, ...);

#endif
