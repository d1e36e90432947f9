#include "command/options.h"

#include "cli/report.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <linux/magic.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statfs.h>
#include <unistd.h>

const command_option foreground_option = {"foreground", 'f', NULL,
                                          "mount: stay until unmounted, and log to standard error"};
const command_option list_option = {"options", 'o', "A,B", "mount: see 'tagfs help mount'"};

enum meaning {
    FOR_FUSE = 1,
    NO_WORK, /* meant for mount(8), or always so */
    NEEDS_ATIME,
    READ_ONLY,
    READ_WRITE,
    DURABLE,
    SECURE,
    AUTO_UNMOUNT,
    SUID,
    NO_SUID,
    DEV,
    NO_DEV,
    DEBUG,
};

/* Anything else is refused. An option that ends in = takes any value. */
static const struct fuse_opt known[] = {
    {"passphrase-file=%s", offsetof(struct mount_options, passphrase_file), 0},
    {"keyring=%s", offsetof(struct mount_options, keyring), 0},
    FUSE_OPT_KEY("debug", DEBUG),
    FUSE_OPT_KEY("ro", READ_ONLY),
    FUSE_OPT_KEY("rw", READ_WRITE),
    FUSE_OPT_KEY("secure", SECURE),
    FUSE_OPT_KEY("sync", DURABLE),
    FUSE_OPT_KEY("dirsync", DURABLE),
    FUSE_OPT_KEY("allow_other", FOR_FUSE),
    FUSE_OPT_KEY("auto_unmount", AUTO_UNMOUNT),
    FUSE_OPT_KEY("suid", SUID),
    FUSE_OPT_KEY("nosuid", NO_SUID),
    FUSE_OPT_KEY("dev", DEV),
    FUSE_OPT_KEY("nodev", NO_DEV),
    FUSE_OPT_KEY("exec", FOR_FUSE),
    FUSE_OPT_KEY("noexec", FOR_FUSE),
    FUSE_OPT_KEY("fsname=", FOR_FUSE),
    FUSE_OPT_KEY("context=", FOR_FUSE),
    FUSE_OPT_KEY("async", NO_WORK),
    FUSE_OPT_KEY("noatime", NO_WORK),
    FUSE_OPT_KEY("nodiratime", NO_WORK),
    FUSE_OPT_KEY("default_permissions", NO_WORK),
    FUSE_OPT_KEY("user_xattr", NO_WORK),
    FUSE_OPT_KEY("noacl", NO_WORK),
    FUSE_OPT_KEY("defaults", NO_WORK),
    FUSE_OPT_KEY("nofail", NO_WORK),
    FUSE_OPT_KEY("_netdev", NO_WORK),
    FUSE_OPT_KEY("auto", NO_WORK),
    FUSE_OPT_KEY("noauto", NO_WORK),
    FUSE_OPT_KEY("user", NO_WORK),
    FUSE_OPT_KEY("user=", NO_WORK),
    FUSE_OPT_KEY("users", NO_WORK),
    FUSE_OPT_KEY("nouser", NO_WORK),
    FUSE_OPT_KEY("comment=", NO_WORK),
    FUSE_OPT_KEY("atime", NEEDS_ATIME),
    FUSE_OPT_KEY("relatime", NEEDS_ATIME),
    FUSE_OPT_KEY("strictatime", NEEDS_ATIME),
    FUSE_OPT_END,
};

/* What fuse_opt_parse is told to do with a word. */
enum {
    REFUSE = -1,
    DISCARD,
    KEEP,
};

static int take(void *context, const char *word, int meaning, struct fuse_args *kept)
{
    (void)kept;
    struct mount_options *options = context;
    switch (meaning) {
    case FOR_FUSE:
        return KEEP;
    case NO_WORK:
        return DISCARD;
    case READ_ONLY:
    case READ_WRITE:
        options->fs.read_only = meaning == READ_ONLY;
        return KEEP;
    case DURABLE:
        options->durable = true;
        return KEEP;
    case SECURE:
        options->fs.secure = true;
        return DISCARD;
    case AUTO_UNMOUNT:
        options->auto_unmount = true;
        return KEEP;
    case SUID:
    case NO_SUID:
        options->suid = meaning == SUID;
        return KEEP;
    case DEV:
    case NO_DEV:
        options->dev = meaning == DEV;
        return KEEP;
    case DEBUG:
        options->foreground = true;
        return KEEP;
    case NEEDS_ATIME:
        report("cannot honour '%s': reads never change access times; use noatime", word);
        return REFUSE;
    default:
        if (strncmp(word, "x-", 2) == 0) { /* fstab's notes for other programs */
            return DISCARD;
        }
        report("unsupported option '%s'; see 'tagfs help mount'", word);
        return REFUSE;
    }
}

/* These mounts are made by fusermount3, which would drop both options without a word. */
static bool check_privileges(const struct mount_options *options)
{
    if ((options->suid || options->dev) && (options->auto_unmount || geteuid() != 0)) {
        return report("cannot honour '%s' %s; use nosuid,nodev", options->suid ? "suid" : "dev",
                      options->auto_unmount ? "with auto_unmount" : "for an ordinary user");
    }
    return true;
}

/* The path's last part need not exist. */
static char *absolute_path(const char *path)
{
    char *whole = realpath(path, NULL);
    if (whole != NULL || errno != ENOENT) {
        return whole;
    }
    char *copy = strdup(path);
    char *folder = copy == NULL ? NULL : realpath(dirname(copy), NULL);
    const char *slash = strrchr(path, '/');
    if (folder != NULL && asprintf(&whole, "%s/%s", folder, slash == NULL ? path : slash + 1) < 0) {
        whole = NULL;
    }
    free(folder);
    free(copy);
    return whole;
}

static bool make_absolute(const char *path, char **absolute)
{
    *absolute = absolute_path(path);
    return *absolute != NULL || report("%s: %s", path, strerror(errno));
}

static bool is_fuse_root(const char *path, const struct statfs *space)
{
    struct statx place;
    return space->f_type == FUSE_SUPER_MAGIC && statx(AT_FDCWD, path, 0, 0, &place) == 0 &&
           (place.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
}

/* The library makes scratch files beside the store, which must not be requests to ourselves. */
static bool check_mountpoint(const struct mount_options *options)
{
    struct stat place;
    struct statfs space; /* a dead mount may still answer stat from the kernel's cache */
    bool found = stat(options->mountpoint, &place) == 0 && statfs(options->mountpoint, &space) == 0;
    int error = !found ? errno : S_ISDIR(place.st_mode) ? 0 : ENOTDIR;
    if (error == ENOTCONN) {
        return report("the daemon of an earlier mount on %s has died; unmount that first",
                      options->mountpoint);
    }
    /* `tagfs status home` must not hide the mounted files under a new store named "status". */
    if (found && access(options->store, F_OK) != 0 &&
        (error == ENOTDIR || is_fuse_root(options->mountpoint, &space))) {
        return report("cannot mount a new store %s on %s, which is %s; if you meant a command, "
                      "'tagfs --help' lists them",
                      options->store, options->mountpoint,
                      error == ENOTDIR ? "not a directory" : "already mounted");
    }
    if (error != 0) {
        return report("cannot mount on %s: %s", options->mountpoint, strerror(error));
    }
    size_t length = strlen(options->mountpoint);
    if (strncmp(options->store, options->mountpoint, length) == 0 &&
        (options->store[length] == '/' || length == 1)) {
        report("%s lies under the mount point, which would hide it; move it", options->store);
        return false;
    }
    return true;
}

/* These go first, so that the user's fsname wins. */
static bool add_fixed_options(struct mount_options *options)
{
    char *fixed = strdup("-odefault_permissions,noatime,subtype=tagfs");
    char *name = NULL;
    if (fixed == NULL || asprintf(&name, "fsname=%s", options->store) < 0) {
        name = NULL;
    }
    bool added = name != NULL && fuse_opt_add_opt_escaped(&fixed, name) == 0 &&
                 fuse_opt_insert_arg(&options->for_fuse, 1, fixed) == 0;
    free(name);
    free(fixed);
    return added;
}

static bool collect_lists(const invocation *call, struct fuse_args *words)
{
    bool added = fuse_opt_add_arg(words, program_name) == 0;
    for (size_t i = 0; added && i < call->option_count; i++) {
        added = call->options[i].option != &list_option ||
                (fuse_opt_add_arg(words, "-o") == 0 &&
                 fuse_opt_add_arg(words, call->options[i].value) == 0);
    }
    return added;
}

bool options_parse(const invocation *call, struct mount_options *options)
{
    *options = (struct mount_options){.foreground = option_value(call, &foreground_option) != NULL};
    return collect_lists(call, &options->for_fuse) &&
           fuse_opt_parse(&options->for_fuse, options, known, take) == 0 &&
           check_privileges(options) && make_absolute(call->store, &options->store) &&
           make_absolute(call->arguments[0], &options->mountpoint) && check_mountpoint(options) &&
           add_fixed_options(options);
}

void options_free(struct mount_options *options)
{
    free(options->passphrase_file);
    free(options->keyring);
    free(options->store);
    free(options->mountpoint);
    fuse_opt_free_args(&options->for_fuse);
}
