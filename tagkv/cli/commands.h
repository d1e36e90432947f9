/* The commands that are tagkv's own. */
#ifndef TAGKV_CLI_COMMANDS_H
#define TAGKV_CLI_COMMANDS_H

#include "cli/command.h"

extern const command_option null_option;
extern const command_option format_option;
extern const command_option key_option;
extern const command_option value_option;

exit_code command_put(const invocation *call);
exit_code command_get(const invocation *call);
exit_code command_del(const invocation *call);
exit_code command_list(const invocation *call);
exit_code command_load(const invocation *call);
exit_code command_dump(const invocation *call);

#endif
