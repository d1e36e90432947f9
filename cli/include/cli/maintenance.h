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

extern const command_option json_option;
extern const command_option force_option;

/* Returns NULL after reporting why. */
tags_store *open_store(const invocation *call, bool read_only);

/* Reports `status` if the work failed, and closes the store. True if all went well. */
bool close_store(tags_store *store, tags_status status);

/* succeeded(), for a call that writes a copy under the name of the first argument. */
bool copy_succeeded(const invocation *call, tags_status status);

#endif
