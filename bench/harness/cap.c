#include "harness/cap.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness/fail.h"

static char group[PATH_MAX];
static const char *limit_file;

static void remove_group(void)
{
    rmdir(group);
}

static bool write_number(const char *name, uint64_t number)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", group, name);
    int fd = open(path, O_WRONLY);
    return fd >= 0 && dprintf(fd, "%" PRIu64, number) > 0 && close(fd) == 0;
}

/* `line` is one of /proc/self/cgroup, and `marker` what precedes the path in a line that counts. */
static bool create_in(char *line, const char *marker, const char *mount, const char *file)
{
    char *own = strstr(line, marker);
    if (own == NULL) {
        return false;
    }
    own[strcspn(own, "\n")] = '\0';
    snprintf(group, sizeof group, "%s%s/tags-bench.%d", mount, own + strlen(marker), getpid());
    limit_file = file;
    if (mkdir(group, 0700) != 0) {
        return false;
    }
    if (!write_number(limit_file, UINT32_MAX)) {
        remove_group();
        return false;
    }
    return atexit(remove_group) == 0;
}

bool cap_create(void)
{
    char line[1024];
    bool made = false;
    FILE *groups = fopen("/proc/self/cgroup", "r");
    while (groups != NULL && !made && fgets(line, sizeof line, groups) != NULL) {
        made = create_in(line, ":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes") ||
               create_in(line, "0::", "/sys/fs/cgroup", "memory.max");
    }
    if (groups != NULL) {
        fclose(groups);
    }
    return made;
}

void cap_enter(uint64_t bytes)
{
    if (!write_number(limit_file, bytes) || !write_number("cgroup.procs", (uint64_t)getpid())) {
        fail("cannot cap the memory in %s: %s", group, strerror(errno));
    }
}
