#include "fs/engine.h"

#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "fs/disk.h"
#include "fs/process.h"
#include "harness/fail.h"
#include "harness/trial.h"

enum {
    MOUNT_LIMIT_MS = 60000
};

static const char store[] = DISK "/store";
static const char passphrase[] = DISK "/store.passphrase";
static const char make_folder[] = "mkdir \"$1\"";
/* Idle threads are unlimited by default too, but libfuse 3.14 then prints a complaint. */
static const char passthrough_options[] =
    "-ocache=always,max_idle_threads=100000,source=" DISK "/store";

const struct fs_engine fs_engines[FS_ENGINES] = {
    {.name = "tagfs", .daemon = {"tagfs", store, MOUNT, "-f"}},
    {.name = "tagfs-secure", .daemon = {"tagfs", store, MOUNT, "-f", "-osecure"}},
    {
        .name = "tagfs-encrypted",
        .format = "echo bench >\"$1.passphrase\"",
        .daemon = {"tagfs", store, MOUNT, "-f", "--passphrase-file", passphrase},
    },
    {
        .name = "gocryptfs",
        .format = "echo bench >\"$1.passphrase\" && mkdir \"$1\" && "
                  "gocryptfs -q -init -passfile \"$1.passphrase\" \"$1\"",
        .daemon = {"gocryptfs", "-q", "-fg", "-kernel_cache", "-passfile", passphrase, store,
                   MOUNT},
    },
    {
        .name = "ext4-fuse",
        .format = make_folder,
        .daemon = {"passthrough_ll", MOUNT, "-f", passthrough_options},
        .descriptor_per_file = true,
    },
    {
        .name = "ext4-fuse-wb",
        .format = make_folder,
        .daemon = {"passthrough_ll", MOUNT, "-f", passthrough_options, "-owriteback"},
        .descriptor_per_file = true,
    },
    {
        .name = "fuse2fs",
        /* fuse2fs never writes a journal, and warns if there is one. */
        .format = "mkfs.ext4 -q -O ^has_journal -E assume_storage_prezeroed=1 \"$1\" 16G",
        .daemon = {"fuse2fs", store, MOUNT, "-f",
                   "-obig_writes,kernel_cache,entry_timeout=86400,negative_timeout=86400"},
        .linear_directories = true,
    },
    {.name = "ext4", .format = make_folder},
};

static const struct fs_engine *mounted;
static pid_t daemon_process;

void engine_format(const struct fs_engine *engine)
{
    must(mkdir(MOUNT, 0700), "make", MOUNT);
    if (engine->format != NULL) {
        shell(engine->format, store, -1);
    }
}

static dev_t device_of(const char *path)
{
    struct stat file;
    must(stat(path, &file), "examine", path);
    return file.st_dev;
}

static void start_daemon(const struct fs_engine *engine)
{
    daemon_process = process_start(engine->daemon, -1);
    for (int waited = 0; device_of(MOUNT) == device_of("."); waited++) {
        if (waited == MOUNT_LIMIT_MS || waitpid(daemon_process, NULL, WNOHANG) != 0) {
            fail("%s did not mount", engine->name);
        }
        sleep_ms(1);
    }
}

void engine_mount(const struct fs_engine *engine)
{
    if (engine->daemon[0] != NULL) {
        start_daemon(engine);
    } else {
        must(mount(store, MOUNT, NULL, MS_BIND, NULL), "mount", engine->name);
    }
    mounted = engine;
    trial_measure_daemon(daemon_process);
}

void engine_unmount(void)
{
    if (mounted == NULL) {
        return;
    }
    must(umount(MOUNT), "unmount", mounted->name);
    if (daemon_process != 0) {
        process_wait(daemon_process, mounted->name);
    }
    mounted = NULL;
    daemon_process = 0;
    trial_measure_daemon(0);
}
