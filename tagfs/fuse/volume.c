#include "fuse/volume.h"

#include <errno.h>
#include <stdatomic.h>
#include <time.h>

/* At most once a second: a program that retries must not flood the log. */
void log_failure(int error)
{
    static _Atomic time_t last;
    time_t now = error == EIO ? time(NULL) : 0;
    if (error == EIO && atomic_exchange(&last, now) != now) {
        fuse_log(FUSE_LOG_ERR, "%s", fs_message());
    }
}

void reply_status(fuse_req_t request, int error)
{
    log_failure(error);
    fuse_reply_err(request, error);
}

bool replied_error(fuse_req_t request, int error)
{
    if (error != 0) {
        reply_status(request, error);
    }
    return error != 0;
}
