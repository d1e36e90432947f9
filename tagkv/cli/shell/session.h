/*
 * What the shell remembers from one line to the next.
 *
 * Outside a transaction it never holds the store while it waits, for input or for its output to be
 * read. So an idle shell keeps no other process out.
 */
#ifndef TAGKV_CLI_SHELL_SESSION_H
#define TAGKV_CLI_SHELL_SESSION_H

#include "output.h"
#include "workspace.h"

typedef struct session {
    workspace work;
    output out;
    buffer namespace;
    bool in_transaction; /* one that the user began */
    bool has_quit;
} session;

/* Makes `work.txn` ready in the namespace: the user's transaction, or else one for this step. */
bool session_begin_step(session *shell, store_access access);

/* Commits the step's own transaction if it wrote and went well. Returns whether all did. */
bool session_end_step(session *shell, store_access access, bool went_well);

/* Lets go of the store unless a transaction is open, which finishes erasures; then flushes. */
bool session_rest(session *shell);

/* Aborts the user's transaction, if there is one, and says so. */
void session_abort(session *shell, const char *reason);

#endif
