#include "cli/console.h"

#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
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

int console_open(const char *path)
{
    return current != NULL ? current->open(current, path)
                           : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
}

ssize_t console_read(int descriptor, void *data, size_t size)
{
    return current != NULL ? current->read(current, descriptor, data, size)
                           : read(descriptor, data, size);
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

loan *loan_take(const char *path, bool read_only)
{
    if (current == NULL || strcmp(path, current->lent.path) != 0) {
        return NULL;
    }
    current->lent.holders++;
    current->lent.has_writer |= !read_only;
    return &current->lent;
}

bool loan_return(const void *store, bool *must_sync)
{
    if (current == NULL || (store != current->lent.store && store != current->lent.handle)) {
        return false;
    }
    loan *lent = &current->lent;
    *must_sync = lent->has_writer;
    lent->has_writer = --lent->holders > 0 && lent->has_writer;
    return true;
}

void loan_note_writing(bool is_writing)
{
    if (current != NULL) {
        current->lent.is_writing = is_writing;
        current->lent.idle_us = current->lent.obstructing_us = 0;
    }
}
