#include "cli/report.h"
#include "cli/console.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/escape.h"
#include "cli/progress.h"

enum {
    MESSAGE_SIZE = 8192
};

const char *program_name = "tags";

bool report(const char *format, ...)
{
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    char escaped[MESSAGE_SIZE * ESCAPE_GROWTH];
    size_t size = escape(escaped, (tags_bytes){message, strlen(message)}, false);
    progress_clear();
    fprintf(console_stream(STDERR_FILENO), "%s: %.*s\n", program_name, (int)size, escaped);
    return false;
}

bool succeeded(tags_status status)
{
    if (status == TAGS_OK) {
        return true;
    }
    console *borrowed = console_borrowed();
    if (borrowed != NULL && borrowed->failure == TAGS_OK) {
        borrowed->failure = status;
    }
    return report("%s", status == TAGS_NO_MEMORY ? "out of memory" : tags_message());
}
