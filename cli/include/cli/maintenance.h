/* The commands that serve any application's store. They use the hooks of `struct application`. */
#ifndef TAGS_CLI_MAINTENANCE_H
#define TAGS_CLI_MAINTENANCE_H

#include "cli/command.h"

extern const command init_command;
extern const command stats_command;
extern const command check_command;
extern const command backup_command;
extern const command compact_command;
extern const command salvage_command;
extern const command rekey_command;

extern const command_option json_option;
extern const command_option force_option;
extern const command_option encrypt_option;

/* For `init`: options that make a new store, encrypted if that is asked for. False after a report.
 */
bool creation_options(const invocation *call, tags_options *options);

/* What `backup` is to write. */
typedef struct backup_plan {
    invocation
        source; /* opens STORE. A passphrase and keyring that are meant for COPY are not in it */
    const char *path;
    unsigned flags;
    tags_bytes passphrase; /* `data` is NULL unless a plain STORE is to get an encrypted COPY */
    const char *keyring;
} backup_plan;

/* Reads --force, --encrypt, --passphrase-file and --keyring, and may prompt. False after a report.
 */
bool plan_backup(const invocation *call, backup_plan *plan);

/* Opens the store, or takes it on loan from a server. It reports nothing. */
tags_status acquire_store(const invocation *call, bool read_only, tags_store **store);

/* The same. Returns NULL after reporting why. */
tags_store *open_store(const invocation *call, bool read_only);

/* Reports `status` if the work failed, and closes the store. True if all went well. */
bool close_store(tags_store *store, tags_status status);

/* succeeded(), for a call that writes a copy under the name of the first argument. */
bool copy_succeeded(const invocation *call, tags_status status);

#endif
