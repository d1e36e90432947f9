/* The command line of a mount. */
#ifndef TAGFS_COMMAND_OPTIONS_H
#define TAGFS_COMMAND_OPTIONS_H

#include "cli/command.h"
#include "model/fs.h"

#include <fuse_opt.h>

extern const command_option foreground_option;
extern const command_option list_option;

struct mount_options {
    char *store;
    char *mountpoint;
    char *passphrase_file; /* from -o; or NULL */
    char *keyring;
    bool foreground;
    bool durable; /* each operation waits for the device */
    bool auto_unmount;
    bool suid;
    bool dev;
    struct fs_options fs;
    struct fuse_args for_fuse;
};

/* Reports what is wrong and returns false. Makes both paths absolute. Free the options anyway. */
bool options_parse(const invocation *call, struct mount_options *options);

void options_free(struct mount_options *options);

#endif
