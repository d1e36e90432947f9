/* `tagkv ns list`. */
#ifndef TAGKV_CLI_NAMESPACE_LIST_H
#define TAGKV_CLI_NAMESPACE_LIST_H

#include "cli/command.h"

bool namespace_list(const invocation *call);

#endif
