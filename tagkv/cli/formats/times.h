/* Dates and periods as people write them. A time is in milliseconds since 1970. */
#ifndef TAGKV_CLI_FORMATS_TIMES_H
#define TAGKV_CLI_FORMATS_TIMES_H

#include <stdbool.h>
#include <stdint.h>

/* For messages. */
#define PERIOD_EXAMPLES "a period such as 90s, 15m, 12h, 30d, 6w or 2y"
#define DATE_EXAMPLES "a date with the year first, such as 2031-03-25 or 2031-03-25T14:30+01:00"

uint64_t time_now(void);

/* Takes from 1 ms to 1,000 years. Several parts, as in 1h30m, are added up. */
bool period_parse(const char *text, uint64_t *period_ms);

/*
 * Takes ISO 8601, dates whose month is a word, and @SECONDS; never day and month as numbers before
 * the year, which countries order differently. Without a zone it is UTC. The result is above 0.
 */
bool date_parse(const char *text, uint64_t *time_ms);

typedef struct time_text {
    char text[32];
} time_text;

/* What these give parses back exactly. */
time_text date_format(uint64_t time_ms);
time_text period_format(uint64_t period_ms);

#endif
