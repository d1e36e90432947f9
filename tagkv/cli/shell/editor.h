/* Reads lines from a terminal with libedit. The history is kept only in memory. */
#ifndef TAGKV_CLI_SHELL_EDITOR_H
#define TAGKV_CLI_SHELL_EDITOR_H

#include "input.h"
#include "session.h"

typedef struct editor editor;

/* Returns NULL after reporting why. */
editor *editor_open(session *shell);
void editor_close(editor *terminal);

/* Returns a line, valid until the next call. A signal makes it fail without a message. */
input_result editor_read(editor *terminal, tags_bytes *line);

#endif
