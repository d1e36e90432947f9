/* A namespace's settings, as options and as output. */
#ifndef TAGKV_CLI_SETTINGS_H
#define TAGKV_CLI_SETTINGS_H

#include <tags/tagkv.h>

#include "cli/command.h"

extern const command_option max_keys_option;
extern const command_option max_bytes_option;
extern const command_option secure_option;

/* A whole number above 0, which may end in K, M, G or T. It reports nothing. */
bool parse_amount(const char *text, bool of_bytes, uint64_t *amount);

bool settings_given(const invocation *call);

/* Changes only what the options name. Returns false after reporting a bad one. */
bool settings_parse(const invocation *call, tagkv_settings *settings);

enum {
    FIGURE_COUNT = 5
};

typedef struct figure {
    const char *name;
    char value[24];
} figure;

/* The usage and the settings, with values as JSON has them or as the options take them. */
void settings_describe(const tagkv_namespace *ns, bool json, figure figures[FIGURE_COUNT]);

#endif
