#include "help.h"

#include <stdio.h>

const command_option wait_option = {"wait", 0, "SECONDS",
                                    "how long to wait for a store that is in use (default 10)"};
const command_option passphrase_option = {
    "passphrase-file", 0, "F", "read an encrypted store's passphrase from F, not the terminal"};
const command_option keyring_option = {"keyring", 0, "PATH",
                                       "an encrypted store's keys (default STORE.keys)"};
const command_option help_option = {"help", 'h', NULL, "print this help, or that of a command"};

bool is_listed(const command_option *option, const command_option *const *options, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (options[i] == option) {
            return true;
        }
    }
    return false;
}

size_t list_options(const application *program, const command *chosen,
                    const command_option *options[MAX_OPTIONS])
{
    size_t count = 0;
    for (const command *const *each = program->commands; *each != NULL; each++) {
        for (size_t i = 0; i < MAX_COMMAND_OPTIONS && (chosen == NULL || chosen == *each); i++) {
            const command_option *option = (*each)->options[i];
            if (option != NULL && !is_listed(option, options, count) && count < MAX_OPTIONS - 4) {
                options[count++] = option;
            }
        }
    }
    options[count++] = &wait_option;
    options[count++] = &passphrase_option;
    options[count++] = &keyring_option;
    options[count++] = &help_option;
    return count;
}

static void print_option(const command_option *option)
{
    char letter[] = {'-', option->letter, ',', '\0'};
    char name[64];
    snprintf(name, sizeof name, "%s%s%s", option->name, option->value != NULL ? " " : "",
             option->value != NULL ? option->value : "");
    printf("  %-3s --%-21s %s\n", option->letter != 0 ? letter : "", name, option->help);
}

void print_help(const application *program, const command *chosen)
{
    if (chosen != NULL) {
        printf("Usage: %s %s %s\n\n%s", program->name, chosen->name, chosen->synopsis,
               chosen->details);
    } else {
        printf("Usage: %s COMMAND STORE [ARGUMENT...]\n\n%s\n\nCommands:\n", program->name,
               program->summary);
        for (const command *const *each = program->commands; *each != NULL; each++) {
            printf("  %-7s %-19s %s\n", (*each)->name, (*each)->synopsis, (*each)->summary);
        }
    }
    puts("\nOptions, before or after the arguments:");
    const command_option *options[MAX_OPTIONS];
    size_t count = list_options(program, chosen, options);
    for (size_t i = 0; i < count; i++) {
        print_option(options[i]);
    }
    if (chosen == NULL) {
        print_option(&(command_option){"version", 0, NULL, "on its own: print the version"});
    }
    print_option(
        &(command_option){"", 0, NULL, "end the options, so that an argument can start with -"});
    printf("\nExit status: %s\n", program->exit_statuses);
}
