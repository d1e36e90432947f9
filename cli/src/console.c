#include "cli/console.h"

#include <fcntl.h>
#include <stdarg.h>
#include <unistd.h>

static _Thread_local console *current;

void console_borrow(console *borrowed)
{
    current = borrowed;
}

console *console_borrowed(void)
{
    return current;
}

int console_descriptor(int number)
{
    return current != NULL ? current->descriptors[number] : number;
}

FILE *console_stream(int number)
{
    FILE *const own[] = {stdin, stdout, stderr};
    return current != NULL ? current->streams[number] : own[number];
}

int console_open(const char *path, int flags)
{
    return current != NULL ? current->open(current, path, flags) : open(path, flags);
}

void console_begin_wait(void)
{
    if (current != NULL) {
        current->waits |= 1U;
    }
}

void console_end_wait(void)
{
    if (current != NULL) {
        current->waits += current->waits & 1U;
    }
}

void print(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(console_stream(STDOUT_FILENO), format, arguments);
    va_end(arguments);
}

void print_flush(void)
{
    fflush(console_stream(STDOUT_FILENO));
}
