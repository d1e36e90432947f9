/* The commands that are tagkv's own. */
#ifndef TAGKV_CLI_COMMANDS_H
#define TAGKV_CLI_COMMANDS_H

#include "cli/command.h"

extern const command_option null_option;
extern const command_option ns_option;
extern const command_option as_option;
extern const command_option unaudited_option;
extern const command_option metadata_option;
extern const command_option drop_metadata_option;
extern const command_option subject_column_option;
extern const command_option purpose_column_option;
extern const command_option objection_column_option;
extern const command_option expires_column_option;
extern const command_option if_absent_option;
extern const command_option if_value_option;
extern const command_option prefix_option;
extern const command_option from_option;
extern const command_option to_option;
extern const command_option sorted_option;
extern const command_option reverse_option;
extern const command_option limit_option;
extern const command_option format_option;
extern const command_option key_option;
extern const command_option value_option;

extern const command ns_command;

exit_code command_stats(const invocation *call);
exit_code command_compact(const invocation *call);
exit_code command_put(const invocation *call);
exit_code command_get(const invocation *call);
exit_code command_del(const invocation *call);
exit_code command_list(const invocation *call);
exit_code command_load(const invocation *call);
exit_code command_dump(const invocation *call);
exit_code command_shell(const invocation *call);

/* A command that every application has, with our own `run`, and options up to a NULL. */
command command_extended(const command *shared, exit_code (*run)(const invocation *call),
                         const command_option *const *added);

/* The rows of `stats` for a whole store. */
tags_status count_contents(tags_store *store, stats_row *rows);

#endif
