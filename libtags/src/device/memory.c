#include "device/memory.h"

#include "base/bits.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LINE_SIZE 1024

static uint64_t read_limit(const char *mount, const char *group, const char *name)
{
    char text[2 * LINE_SIZE];
    snprintf(text, sizeof text, "%s%s/%s", mount, group, name);
    FILE *file = fopen(text, "re");
    if (file == NULL) {
        return UINT64_MAX;
    }
    uint64_t limit = fgets(text, sizeof text, file) == NULL ? 0 : strtoull(text, NULL, 10);
    fclose(file);
    return limit == 0 ? UINT64_MAX : limit; /* "max" */
}

/* `line` is one of /proc/self/cgroup. It counts if the group's path follows `marker`. */
static uint64_t least_above(char *line, const char *marker, const char *mount, const char *name)
{
    char *group = strstr(line, marker);
    if (group == NULL) {
        return UINT64_MAX;
    }
    group += strlen(marker);
    uint64_t least = UINT64_MAX;
    for (char *end = strchrnul(group, '\n'); end != NULL; end = strrchr(group, '/')) {
        *end = '\0';
        least = min_u64(least, read_limit(mount, group, name));
    }
    return least;
}

uint64_t memory_limit(void)
{
    uint64_t limit = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (groups == NULL) {
        return limit;
    }
    for (char line[LINE_SIZE]; fgets(line, sizeof line, groups) != NULL;) {
        limit = min_u64(limit, least_above(line, "0::", "/sys/fs/cgroup", "memory.max"));
        limit = min_u64(
            limit, least_above(line, ":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes"));
    }
    fclose(groups);
    return limit;
}
