/* The commands, and the parsed command line that each receives. */
#ifndef TAGKV_CLI_COMMAND_H
#define TAGKV_CLI_COMMAND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum exit_code {
    EXIT_OK = 0,
    EXIT_MISSING = 1,
    EXIT_ERROR = 2
} exit_code;

typedef struct invocation {
    const char *store;
    char **arguments; /* those after STORE */
    size_t argument_count;
    bool null_separated;
    bool json;
    uint32_t wait_ms;
} invocation;

exit_code command_put(const invocation *call);
exit_code command_get(const invocation *call);
exit_code command_del(const invocation *call);
exit_code command_list(const invocation *call);
exit_code command_load(const invocation *call);
exit_code command_dump(const invocation *call);
exit_code command_stats(const invocation *call);

#endif
