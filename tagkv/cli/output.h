/* Standard output, gathered so that a command chooses when it may block. */
#ifndef TAGKV_CLI_OUTPUT_H
#define TAGKV_CLI_OUTPUT_H

#include <tags/tags.h>

#include "buffer.h"

typedef struct output {
    buffer pending;
    bool is_terminal;
    bool is_file; /* a regular file: writing to it never waits for another process */
} output;

output output_open(void);

/* Adds bytes to `pending`: exactly, or escaped if they are bound for a terminal. */
void output_text(output *out, tags_bytes text, bool keep_layout);

/* Whether it is time to flush. Far more is gathered where a write can block. */
bool output_is_full(const output *out);

bool output_flush(output *out);

/* Flushes if it is time to and that cannot block, so it is safe while the store is held. */
bool output_flush_to_file(output *out);

/* Writes bytes exactly, without gathering them. */
bool output_write(tags_bytes bytes);

/* Flushes and frees. */
bool output_close(output *out);

#endif
