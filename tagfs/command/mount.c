#include "command/mount.h"

#include "command/daemon.h"
#include "command/options.h"
#include "fuse/serve.h"

static bool was_mounted;

static void on_mounted(void)
{
    was_mounted = true;
    daemon_ready();
}

/* A failure here leaves files for the next mount, and is no reason to refuse this one. */
static void tidy(struct fs *fs)
{
    if (fs_tidy(fs) != 0) {
        fuse_log(FUSE_LOG_WARNING, "cannot free some deleted files: %s", fs_message());
    }
}

static bool serve_store(struct mount_options *options, tags_store *store)
{
    struct service service = {.store = store,
                              .store_path = options->store,
                              .mountpoint = options->mountpoint,
                              .options = &options->for_fuse,
                              .stop_fd = daemon_watch_signals(),
                              .on_mounted = on_mounted};
    if (fs_attach(store, options->fs, &service.fs) != 0) {
        fuse_log(FUSE_LOG_ERR, "cannot mount %s: %s", options->store, fs_message());
        return false;
    }
    tidy(service.fs);
    bool served = service.stop_fd >= 0 && serve(&service);
    tidy(service.fs); /* the kernel need not say that it has closed them */
    fs_detach(service.fs);
    return served;
}

static bool succeeded(tags_status status)
{
    if (status != TAGS_OK) {
        fuse_log(FUSE_LOG_ERR, "%s", tags_message());
    }
    return status == TAGS_OK;
}

static bool run(struct mount_options *options)
{
    tags_options opening = TAGS_OPTIONS_INIT;
    opening.application = FS_APPLICATION;
    opening.read_only = options->fs.read_only;
    opening.create = !options->fs.read_only;
    opening.relaxed = !options->durable;
    tags_store *store = NULL;
    if (!succeeded(tags_open(options->store, &opening, &store))) {
        return false;
    }
    bool served = serve_store(options, store);
    return succeeded(was_mounted ? tags_close(store) : tags_abandon(store)) && served;
}

bool mount_command(int count, char **words)
{
    struct mount_options options;
    daemon_start_log();
    bool done = options_parse(count, words, &options) && (options.foreground || daemon_fork()) &&
                run(&options);
    options_free(&options);
    return done;
}
