#include "fuse/serve.h"

#include "fuse/loop.h"
#include "fuse/setid.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/*
 * What is left out matters as much. Without ATOMIC_O_TRUNC, which needs opens, O_TRUNC comes as a
 * SETATTR. Without the lock flags, the kernel keeps locks itself. Without WRITEBACK_CACHE, a write
 * is in the store, or has failed, when it returns.
 */
#define WANTED                                                                                     \
    (FUSE_CAP_ASYNC_READ | FUSE_CAP_ASYNC_DIO | FUSE_CAP_IOCTL_DIR | FUSE_CAP_READDIRPLUS |        \
     FUSE_CAP_READDIRPLUS_AUTO | FUSE_CAP_PARALLEL_DIROPS | FUSE_CAP_CACHE_SYMLINKS)

static void on_init(void *context, struct fuse_conn_info *connection)
{
    (void)context;
    connection->want = connection->capable & WANTED;
    connection->max_write = FS_MAX_READ; /* which bounds reads too */
    connection->time_gran = 1;
}

static bool failed(int error, const char *action)
{
    if (error != 0) {
        fuse_log(FUSE_LOG_ERR, "cannot %s: %s", action, strerror(error));
    }
    return error != 0;
}

static bool run_session(const struct service *service, struct volume *volume,
                        struct fuse_session *session)
{
    if (failed(syncer_start(&volume->syncer, volume->fs), "start a thread")) {
        return false;
    }
    bool served = fuse_session_mount(session, service->mountpoint) == 0;
    if (served) {
        volume->session = session;
        setid_take_over(session);
        service->on_mounted();
        served =
            !failed(loop_run(session, &volume->syncer, service->stop_fd), "read from the kernel");
    }
    syncer_stop(&volume->syncer);
    fuse_session_unmount(session);
    return served;
}

bool serve(const struct service *service)
{
    struct fuse_lowlevel_ops handlers = {.init = on_init};
    add_name_handlers(&handlers);
    add_attribute_handlers(&handlers);
    add_data_handlers(&handlers);
    struct volume volume = {.fs = service->fs,
                            .store = service->store,
                            .store_fd = open(service->store_path, O_PATH | O_CLOEXEC)};
    if (failed(volume.store_fd < 0 ? errno : 0, "open the store")) {
        return false;
    }
    bool served = false;
    if (!failed(references_init(&volume.references) ? 0 : errno, "reserve address space")) {
        struct fuse_session *session =
            fuse_session_new(service->options, &handlers, sizeof handlers, &volume);
        if (session != NULL) {
            served = run_session(service, &volume, session);
            fuse_session_destroy(session);
        }
    }
    references_free(&volume.references);
    close(volume.store_fd);
    return served;
}
