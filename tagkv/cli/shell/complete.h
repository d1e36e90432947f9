/* Finds the commands, keys or namespaces that could finish a line. */
#ifndef TAGKV_CLI_SHELL_COMPLETE_H
#define TAGKV_CLI_SHELL_COMPLETE_H

#include "session.h"

typedef struct completion {
    size_t word_start; /* where in the line the unfinished word starts */
    size_t typed_size; /* of that word, without its quoting */
    size_t count;      /* of the candidates that were looked at */
    buffer common;     /* what all candidates start with */
    buffer listing;    /* the first few, quoted, one a line */
} completion;

/* `text` is the line up to the cursor. Never waits for the store, and lets go of it afterwards. */
completion complete(session *shell, tags_bytes text);
void completion_free(completion *found);

#endif
