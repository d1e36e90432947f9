/* Reads the simulated keyring as docs/format.md describes it, without the library's help. */
#ifndef POWER_KEYS_SURVEY_H
#define POWER_KEYS_SURVEY_H

#include <stdbool.h>
#include <stddef.h>

struct key_counts {
    size_t half_destroyed; /* on at least one side */
    size_t destroyed;      /* on both */
    size_t foreign; /* sides of slots that hold something which this master key did not wrap */
    bool settled;   /* both headers are alike, and show no work in progress */
};

/* Of the page cache, or of what has been synced. Fails if the passphrase does not open it. */
struct key_counts keys_survey(const char *passphrase, bool durable);

#endif
