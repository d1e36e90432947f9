#ifndef TAGFS_COMMAND_MOUNT_H
#define TAGFS_COMMAND_MOUNT_H

#include "cli/command.h"

extern const command mount_command;

#endif
