/* The side of wire.h that the user started. */
#ifndef TAGKV_SERVER_CALLER_H
#define TAGKV_SERVER_CALLER_H

#include "cli/command.h"

/* Runs a command in the server that holds its store. False, having done nothing, if there is none.
 */
bool forward_command(const command *chosen, const invocation *call, exit_code *code);

#endif
