/* The programs that a trial runs. None of them outlives it, however it ends. */
#ifndef BENCH_FS_PROCESS_H
#define BENCH_FS_PROCESS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Makes later searches of PATH begin in the folder that holds tags-bench. */
void process_prefer_own_programs(void);

bool process_installed(const char *program);

/* Starts a program with its standard output on `output`, or discarded if that is -1. */
pid_t process_start(const char *const arguments[], int output);

/* Fails unless the process exits with status 0. */
void process_wait(pid_t process, const char *name);

/* Runs a script for sh with `argument` as $1, and fails if it does. `output` is as above. */
void shell(const char *script, const char *argument, int output);

/* Runs a script that prints a number, and returns that. */
uint64_t shell_number(const char *script, const char *argument);

#endif
