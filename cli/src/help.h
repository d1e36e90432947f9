/* The help of a program, and the list of its options. */
#ifndef TAGS_CLI_HELP_H
#define TAGS_CLI_HELP_H

#include "cli/command.h"

enum {
    MAX_OPTIONS = 128
};

extern const command_option wait_option;
extern const command_option passphrase_option;
extern const command_option keyring_option;
extern const command_option help_option;

/* Lists, once each, the options of one command, or of all if `chosen` is NULL. */
size_t list_options(const application *program, const command *chosen,
                    const command_option *options[MAX_OPTIONS]);

bool is_listed(const command_option *option, const command_option *const *options, size_t count);

/* Describes one command, or all if `chosen` is NULL. */
void print_help(const application *program, const command *chosen);

#endif
