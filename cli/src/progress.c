#include "cli/progress.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "cli/console.h"

enum {
    INTERVAL_MS = 250
};

static _Thread_local int64_t next_ms;
static _Thread_local int shown_width;

static bool is_due(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    int64_t now_ms = now.tv_sec * 1000 + now.tv_nsec / 1000000;
    if (now_ms < next_ms) {
        return false;
    }
    bool first_call = next_ms == 0;
    next_ms = now_ms + INTERVAL_MS;
    return !first_call;
}

void progress_show(const char *verb, uint64_t count, const char *things, uint64_t done,
                   uint64_t total)
{
    if (!is_due() || !isatty(console_descriptor(STDERR_FILENO))) {
        return;
    }
    shown_width =
        fprintf(console_stream(STDERR_FILENO), "\r%s %" PRIu64 " %s", verb, count, things);
    if (total > 0) {
        shown_width +=
            fprintf(console_stream(STDERR_FILENO), " (%" PRIu64 "%%)", done * 100 / total);
    }
}

void progress_clear(void)
{
    if (shown_width > 0) {
        fprintf(console_stream(STDERR_FILENO), "\r%*s\r", shown_width, "");
    }
    shown_width = 0;
}
