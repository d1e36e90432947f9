/* The commands for personal data. */
#ifndef TAGKV_CLI_PRIVACY_COMMANDS_H
#define TAGKV_CLI_PRIVACY_COMMANDS_H

#include "cli/command.h"

extern const command find_command, export_command, erase_command, amend_command, object_command;
extern const command audit_command, where_command, policy_command, restore_command;
extern const command grant_command, revoke_command, grants_command, secret_command;

/* These take the place of the commands that every application has. */
command init_with_policy(void);
command backup_with_note(void);

extern const command_option ledger_option;

#endif
