#include "times.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SECOND UINT64_C(1000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
#define YEAR (365 * DAY)
#define LONGEST_PERIOD (1000 * YEAR)
#define YEAR_10000 (UINT64_C(253402300800) * SECOND)

uint64_t time_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec / 1000000;
}

/* Takes a whole number off the text. False unless there is one, and it fits. */
static bool take_count(const char **text, uint64_t *count)
{
    char *end = NULL;
    *count = strtoull(*text, &end, 10);
    bool found = isdigit((unsigned char)**text) && *count != UINT64_MAX;
    *text = end;
    return found;
}

/* ---- Periods ---- */

typedef struct unit {
    const char *name;
    uint64_t ms;
} unit;

static const unit units[] = {{"y", YEAR},   {"w", 7 * DAY}, {"d", DAY}, {"h", HOUR},
                             {"m", MINUTE}, {"s", SECOND},  {"ms", 1}};

/* Returns 0 if there is none. */
static uint64_t take_unit(const char **text)
{
    size_t size = strcspn(*text, "0123456789");
    for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
        if (strlen(units[i].name) == size && memcmp(*text, units[i].name, size) == 0) {
            *text += size;
            return units[i].ms;
        }
    }
    return 0;
}

bool period_parse(const char *text, uint64_t *period_ms)
{
    *period_ms = 0;
    while (*text != '\0') {
        uint64_t count = 0;
        uint64_t each = take_count(&text, &count) ? take_unit(&text) : 0;
        if (each == 0 || count > (LONGEST_PERIOD - *period_ms) / each) {
            return false;
        }
        *period_ms += count * each;
    }
    return *period_ms > 0;
}

time_text period_format(uint64_t period_ms)
{
    const unit *chosen = &units[2]; /* 365d and 14d are plainer than 1y and 2w */
    while (period_ms % chosen->ms != 0) {
        chosen++;
    }
    time_text made;
    snprintf(made.text, sizeof made.text, "%" PRIu64 "%s", period_ms / chosen->ms, chosen->name);
    return made;
}

/* ---- Dates ---- */

/* Takes the first form that fits, or leaves the text and `parts` as they are. */
static bool take_form(const char **text, const char *const *forms, struct tm *parts)
{
    for (; *forms != NULL; forms++) {
        struct tm tried = *parts;
        const char *end = strptime(*text, *forms, &tried);
        /* %Y also reads the 25 of 25/03/31. */
        if (end != NULL && tried.tm_year >= 70 && !isdigit((unsigned char)*end)) {
            *parts = tried;
            *text = end;
            return true;
        }
    }
    return false;
}

static uint64_t take_fraction(const char **text)
{
    uint64_t ms = 0;
    if ((*text)[0] == '.' && isdigit((unsigned char)(*text)[1])) {
        uint64_t weight = SECOND;
        for (++*text; isdigit((unsigned char)**text); ++*text) {
            weight /= 10;
            ms += weight * (uint64_t)(**text - '0');
        }
    }
    return ms;
}

static bool parse_seconds(const char *text, uint64_t *time_ms)
{
    uint64_t seconds = 0;
    return take_count(&text, &seconds) && !__builtin_mul_overflow(seconds, SECOND, time_ms) &&
           !__builtin_add_overflow(*time_ms, take_fraction(&text), time_ms) && *text == '\0';
}

static bool parse_calendar(const char *text, uint64_t *time_ms)
{
    static const char *const days[] = {"%Y-%m-%d", "%Y/%m/%d",  "%Y.%m.%d", "%d %b %Y",
                                       "%d-%b-%Y", "%b %d, %Y", "%b %d %Y", NULL};
    static const char *const clocks[] = {
        "T%H:%M:%S", "T%H:%M", " %I:%M:%S %p", " %I:%M %p", " %H:%M:%S", " %H:%M", NULL};
    static const char *const zones[] = {" UTC", " GMT", "%z", NULL};
    struct tm parts = {0};
    if (!take_form(&text, days, &parts)) {
        return false;
    }
    uint64_t fraction = 0;
    if (take_form(&text, clocks, &parts)) {
        fraction = take_fraction(&text);
        take_form(&text, zones, &parts);
    }
    long offset = parts.tm_gmtoff;
    int day = parts.tm_mday;
    time_t seconds = timegm(&parts) - offset;
    *time_ms = (uint64_t)seconds * SECOND + fraction;
    /* timegm turns 30 February into a day in March. */
    return *text == '\0' && seconds >= 0 && parts.tm_mday == day;
}

bool date_parse(const char *text, uint64_t *time_ms)
{
    if (!(*text == '@' ? parse_seconds(text + 1, time_ms) : parse_calendar(text, time_ms))) {
        return false;
    }
    *time_ms += *time_ms == 0; /* to the library, 0 is no time at all */
    return true;
}

static char *put_digits(char *text, int number, size_t width, char after)
{
    for (size_t i = width; i-- > 0; number /= 10) {
        text[i] = (char)('0' + number % 10);
    }
    text[width] = after;
    return text + width + 1;
}

time_text date_format(uint64_t time_ms)
{
    time_text made;
    unsigned fraction = (unsigned)(time_ms % SECOND);
    if (time_ms >= YEAR_10000) {
        snprintf(made.text, sizeof made.text, "@%" PRIu64 ".%03u", time_ms / SECOND, fraction);
        return made;
    }
    time_t seconds = (time_t)(time_ms / SECOND);
    struct tm parts;
    gmtime_r(&seconds, &parts);
    /* By hand, since strftime would take a tenth of the time of a dump. */
    char *end = put_digits(made.text, parts.tm_year + 1900, 4, '-');
    end = put_digits(end, parts.tm_mon + 1, 2, '-');
    end = put_digits(end, parts.tm_mday, 2, 'T');
    end = put_digits(end, parts.tm_hour, 2, ':');
    end = put_digits(end, parts.tm_min, 2, ':');
    end = put_digits(end, parts.tm_sec, 2, '.');
    *put_digits(end, (int)fraction, 3, 'Z') = '\0';
    return made;
}
