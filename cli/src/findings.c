#include "findings.h"

#include <string.h>

#include "cli/console.h"
#include "cli/escape.h"

enum {
    LONGEST_FINDING = 1024
};

void print_finding(void *count, const char *finding)
{
    char escaped[LONGEST_FINDING * ESCAPE_GROWTH];
    size_t size = escape(escaped, (tags_bytes){finding, strnlen(finding, LONGEST_FINDING)}, false);
    print("%.*s\n", (int)size, escaped);
    ++*(uint64_t *)count;
}
