/* A program of the form `NAME COMMAND STORE [ARGUMENT...]`: its commands, options and help. */
#ifndef TAGS_CLI_COMMAND_H
#define TAGS_CLI_COMMAND_H

#include <tags/tags.h>

typedef enum exit_code {
    EXIT_OK = 0,
    EXIT_MISSING = 1, /* the command ran, but something is absent, damaged or lost */
    EXIT_ERROR = 2
} exit_code;

/*
 * Commands that share an option point at the same one. Every command has --wait, --passphrase-file,
 * --keyring and --help.
 */
typedef struct command_option {
    const char *name;
    char letter;       /* or 0 */
    const char *value; /* what the help calls its value, or NULL if it takes none */
    const char *help;
} command_option;

typedef struct given_option {
    const command_option *option;
    const char *value; /* "" if it takes none */
} given_option;

typedef struct invocation {
    const struct application *application;
    const char *store;
    char **arguments; /* those after STORE */
    size_t argument_count;
    given_option *options; /* in order, with any repeats */
    size_t option_count;
    uint32_t wait_ms;
    tags_bytes passphrase; /* from --passphrase-file; `data` is NULL without it */
    const char *keyring;   /* or NULL */
} invocation;

enum {
    MAX_COMMAND_OPTIONS = 24,
    MAX_STATS_ROWS = 16
};

typedef struct command {
    const char *name;
    exit_code (*run)(const invocation *call);
    void (*prepare)(const invocation *call); /* in this process, even if a server will `run` it */
    size_t least_arguments;                  /* after STORE */
    size_t most_arguments;
    const char *synopsis;
    const char *summary;
    const char *details;
    const command_option *options[MAX_COMMAND_OPTIONS];
    const char *const *actions; /* if one follows STORE, it may precede it too; ends with NULL */
    bool is_local;              /* it cannot work through a server that holds the store */
} command;

typedef struct stats_row {
    const char *name;
    uint64_t number;
} stats_row;

typedef struct application {
    const char *name; /* of the program, and of the application in its stores */
    const char *summary;
    const char *operand;            /* what may start with '-', as in "a key or a value" */
    const char *exit_statuses;      /* for the help */
    const command *const *commands; /* ends with NULL */
    const char *const *repeatable;  /* the options that may have several values; ends with NULL */

    /* Runs a command in a server instead, if it returns true. May be NULL. */
    bool (*forward)(const command *chosen, const invocation *call, exit_code *code);

    /*
     * For the commands of cli/maintenance.h; each may be NULL. A hook that fails other than in
     * libtags says why through `report`, or through report() if it has none.
     */

    /* Fills a new store. */
    tags_status (*init)(tags_store *store);
    /* Checks the application's own invariants, in a store that has passed tags_check. */
    tags_status (*check)(tags_store *store, tags_reporter *report, void *context);
    /* Restores them in a salvaged store, and reports what that loses or changes. */
    tags_status (*mend)(tags_store *store, tags_reporter *report, void *context);
    /* Takes up a salvaged store, mended or not, which was made from `origin`. */
    tags_status (*adopt)(const char *path, const tags_options *options, const char *origin);
    /* Fills in up to MAX_STATS_ROWS zeroed rows, which come before the store's own. */
    tags_status (*stats)(tags_store *store, stats_row *rows);
} application;

/* All of main. */
int application_run(const application *program, int argc, char **argv);

/* These give NULL if there is none. */
const command *command_named(const application *program, const char *name);
const command_option *option_named(const application *program, const command *chosen,
                                   const char *name);

/* Whether an option that takes one value was last given another. */
bool option_conflicts(const invocation *call, const given_option *given);

/* The last value that was given to an option, or NULL if it was not given. */
const char *option_value(const invocation *call, const command_option *option);

/*
 * Options for opening the store that the command line names. If that is encrypted and there was no
 * --passphrase-file, it asks on the terminal, once in a process. Without an answer the open fails.
 */
tags_options store_options(const invocation *call);

#endif
