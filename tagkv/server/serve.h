/* The command `serve`. */
#ifndef TAGKV_SERVER_SERVE_H
#define TAGKV_SERVER_SERVE_H

#include "cli/command.h"

extern const command serve_command;

#endif
