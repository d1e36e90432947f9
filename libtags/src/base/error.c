#include "base/error.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char buffer[MESSAGE_BYTES];
static _Thread_local const char *message = "no error";

const char *tags_message(void)
{
    return message;
}

tags_status fail(tags_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(buffer, sizeof buffer, format, arguments);
    va_end(arguments);
    return fail_plainly(status, buffer);
}

tags_status tags_fail(tags_status status, const char *format, ...)
{
    char text[sizeof buffer]; /* an argument may lie in `buffer` */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return fail(status, "%s", text);
}

tags_status fail_plainly(tags_status status, const char *text)
{
    message = text;
    return status;
}

static tags_status status_of(int error)
{
    switch (error) {
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
        return TAGS_FULL;
    case ENOMEM:
    case EAGAIN:
        return TAGS_NO_MEMORY;
    case EACCES:
    case EPERM:
    case EROFS:
        return TAGS_DENIED;
    case ENOENT:
        return TAGS_NOT_FOUND;
    case EEXIST:
        return TAGS_EXISTS;
    default:
        return TAGS_IO;
    }
}

tags_status fail_system(int error, const char *path, const char *action)
{
    char cause[128];
    return fail(status_of(error), "%s: cannot %s: %s", path, action,
                strerror_r(error, cause, sizeof cause));
}

tags_status fail_broken(int error, const char *path)
{
    char cause[128];
    return fail(TAGS_IO, "%s: a write or sync failed: %s; close the store and open it again", path,
                strerror_r(error, cause, sizeof cause));
}

tags_status fail_damaged(const char *path, const char *what, uint64_t offset)
{
    return fail(TAGS_DAMAGED, "%s: damaged %s at byte %" PRIu64 "; " DAMAGE_ADVICE, path, what,
                offset);
}
