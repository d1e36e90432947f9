/* The life of the process that serves a mount: its log, its signals and going to the background. */
#ifndef TAGFS_COMMAND_DAEMON_H
#define TAGFS_COMMAND_DAEMON_H

#include <stdbool.h>

/* Sends libfuse's log, which is ours too, through report(). */
void daemon_start_log(void);

/*
 * Forks, before any store is open. The parent exits with 0 when the child calls daemon_ready, and
 * with the child's status if it ends first. Returns false if there is no child.
 */
bool daemon_fork(void);

/* After daemon_fork: lets go of the terminal and working directory, and sends errors to syslog. */
void daemon_ready(void);

/* Returns a descriptor that can be read once SIGINT, SIGTERM or SIGHUP has come, or -1. */
int daemon_watch_signals(void);

#endif
