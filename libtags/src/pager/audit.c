#include "pager/audit.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void audit_report(struct audit *audit, uint64_t offset, const char *format, ...)
{
    char finding[sizeof audit->first];
    size_t length = (size_t)snprintf(finding, sizeof finding, "byte %" PRIu64 ": ", offset);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(finding + length, sizeof finding - length, format, arguments);
    va_end(arguments);
    if (audit->findings++ == 0) {
        memcpy(audit->first, finding, sizeof finding);
    }
    if (audit->report != NULL) {
        audit->report(audit->context, finding);
    }
}

bool audit_broken(struct audit *audit, uint64_t offset, const char *what, const char *why)
{
    audit->blind = true;
    audit_report(audit, offset, "%s %s", what, why);
    return false;
}

void audit_count(struct audit *audit, uint64_t line, const char *what, uint64_t stored,
                 uint64_t found)
{
    if (stored != found && !audit->blind) {
        audit_report(audit, line * LINE_BYTES, "the count of %s is %" PRIu64 ", not %" PRIu64, what,
                     stored, found);
    }
}

bool audit_read(struct audit *audit, uint64_t line, const char *what, void *out)
{
    pager_read(&audit->view, line, out);
    return audit_sound(audit) ||
           audit_broken(audit, line * LINE_BYTES, what, "has a line that fails its checksum");
}

void *audit_allocate(struct audit *audit, size_t count, size_t size)
{
    void *memory = calloc(count, size);
    audit->out_of_memory |= memory == NULL;
    audit->blind |= memory == NULL;
    return memory;
}
