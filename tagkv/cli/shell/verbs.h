/* The shell's commands. */
#ifndef TAGKV_CLI_SHELL_VERBS_H
#define TAGKV_CLI_SHELL_VERBS_H

#include "session.h"
#include "words.h"

typedef enum operand {
    NO_OPERAND,
    KEY_OPERAND,  /* the first argument is a key */
    KEY_OPERANDS, /* all are */
    NAMESPACE_OPERAND
} operand;

typedef struct verb {
    const char *name;
    exit_code (*run)(session *shell, const words *line);
    size_t least_arguments;
    size_t most_arguments;
    operand operand;
    const char *synopsis;
    const char *summary;
} verb;

extern const verb verbs[]; /* ends with a NULL name */

const verb *verb_find(tags_bytes name);

exit_code verbs_run_line(session *shell, tags_bytes text);

#endif
