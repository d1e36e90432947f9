#include "command/mount.h"

#include "cli/passphrase.h"
#include "cli/report.h"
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
        report("cannot free some deleted files: %s", fs_message());
    }
}

static void warn_of_spared_keys(tags_store *store)
{
    tags_stats stats;
    if (tags_get_stats(store, &stats) == TAGS_OK && stats.keyring_owner != NULL) {
        report("note: the keyring belongs to %s, so what is erased in this copy stays readable "
               "in backups",
               stats.keyring_owner);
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
        return report("cannot mount %s: %s", options->store, fs_message());
    }
    warn_of_spared_keys(store);
    tidy(service.fs);
    bool served = service.stop_fd >= 0 && serve(&service);
    tidy(service.fs); /* the kernel need not say that it has closed them */
    fs_detach(service.fs);
    return served;
}

static bool open_and_serve(const invocation *call, struct mount_options *options)
{
    invocation merged = *call;
    merged.keyring = options->keyring != NULL ? options->keyring : call->keyring;
    if (options->passphrase_file != NULL &&
        !passphrase_from_file(options->passphrase_file, &merged.passphrase)) {
        return false;
    }
    tags_options opening = store_options(&merged);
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

static exit_code run_mount(const invocation *call)
{
    struct mount_options options;
    daemon_start_log();
    bool done = options_parse(call, &options) && (options.foreground || daemon_fork()) &&
                open_and_serve(call, &options);
    options_free(&options);
    return done ? EXIT_OK : EXIT_ERROR;
}

const command mount_command = {
    .name = "mount",
    .run = run_mount,
    .least_arguments = 1,
    .most_arguments = 1,
    .synopsis = "STORE MOUNTPOINT",
    .summary = "mount a store, and create it if needed",
    .details =
        "Returns once mounted. To unmount: umount MOUNTPOINT, or fusermount3 -u MOUNTPOINT.\n"
        "-o takes these, and those of fstab that are meant for mount(8), such as nofail:\n"
        "  secure           treat every file as if it had 'chattr +s'\n"
        "  ro               change nothing, in the file system or the store\n"
        "  sync, dirsync    make each operation durable before it returns\n"
        "  allow_other      let other users in, subject to each file's permissions\n"
        "  suid, dev        honour set-id bits and device files; only for root\n"
        "  passphrase-file=F, keyring=PATH\n"
        "                   as --passphrase-file, which encrypts a new store, and --keyring\n"
        "  noexec, nosuid, nodev, noatime, auto_unmount, fsname=NAME, context=LABEL, debug\n",
    .options = {&foreground_option, &list_option}};
