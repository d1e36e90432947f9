#ifndef TAGFS_COMMAND_MOUNT_H
#define TAGFS_COMMAND_MOUNT_H

#include <stdbool.h>

/* tagfs STORE MOUNTPOINT [OPTION...], given all of argv. Returns whether all went well. */
bool mount_command(int count, char **words);

#endif
