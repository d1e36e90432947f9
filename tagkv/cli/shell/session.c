#include "session.h"

#include "cli/report.h"

bool session_begin_step(session *shell, store_access access)
{
    return shell->in_transaction ||
           (workspace_begin(&shell->work, access) &&
            workspace_enter(&shell->work, buffer_bytes(&shell->namespace), false));
}

bool session_end_step(session *shell, store_access access, bool went_well)
{
    if (shell->in_transaction) {
        return went_well;
    }
    bool commit = went_well && access != STORE_READ;
    return workspace_end(&shell->work, commit) == commit && went_well;
}

bool session_rest(session *shell)
{
    bool closed = shell->in_transaction || workspace_close(&shell->work);
    return output_flush(&shell->out) && closed;
}

void session_abort(session *shell, const char *reason)
{
    if (shell->in_transaction) {
        shell->in_transaction = false;
        workspace_end(&shell->work, false);
        report("aborted the transaction: %s", reason);
    }
}
