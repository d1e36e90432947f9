#include "input.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/console.h"
#include "cli/report.h"
#include "cli/signals.h"

enum {
    READ_SIZE = 256 << 10,
    SEARCH_WINDOW = 512,
    CAUSE_SIZE = 4096
};

bool input_open(input *in, const char *path)
{
    int standard = console_descriptor(STDIN_FILENO);
    *in = (input){.name = "standard input", .descriptor = standard, .longest_line = INT32_MAX};
    if (strcmp(path, "-") != 0) {
        in->name = path;
        in->descriptor = console_open(path);
        if (in->descriptor < 0) {
            return report("cannot open %s: %s", path, strerror(errno));
        }
    }
    struct stat status;
    if (fstat(in->descriptor, &status) == 0) {
        in->is_directory = S_ISDIR(status.st_mode) && in->descriptor != standard;
        in->file_size = S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
    }
    return true;
}

void input_close(input *in)
{
    if (in->descriptor != console_descriptor(STDIN_FILENO)) {
        close(in->descriptor);
    }
    buffer_free(&in->held);
}

static bool read_more(input *in)
{
    if (!buffer_reserve(&in->held, READ_SIZE)) {
        return false;
    }
    ssize_t size;
    do {
        if (signals_interrupted()) {
            return report("interrupted");
        }
        size = console_read(in->descriptor, in->held.data + in->held.size, READ_SIZE);
    } while (size < 0 && errno == EINTR);
    if (size < 0) {
        return report("cannot read %s: %s", in->name, strerror(errno));
    }
    /* Ctrl-C also kills the writer of a pipe, and that end of input is not a real one. */
    if (signals_interrupted()) {
        return report("interrupted");
    }
    in->ended = size == 0;
    in->held.size += (size_t)size;
    in->bytes_read += (uint64_t)size;
    return true;
}

bool input_read_all(input *in, size_t limit)
{
    while (!in->ended && in->held.size <= limit) {
        if (!read_more(in)) {
            return false;
        }
    }
    return true;
}

static void drop_consumed(input *in)
{
    if (in->consumed == 0) {
        return;
    }
    in->held.size -= in->consumed;
    memmove(in->held.data, in->held.data + in->consumed, in->held.size);
    in->consumed = 0;
}

/* The offset of the first LF, or CR if that counts, or else `size`. */
static size_t find_line_end(const char *text, size_t size, bool at_carriage_return)
{
    /* In windows, so that a file of CRs is not searched to its end for each line's LF. */
    size_t window = at_carriage_return ? SEARCH_WINDOW : size;
    for (size_t at = 0; at < size; at += window) {
        size_t length = size - at < window ? size - at : window;
        const char *end = memchr(text + at, '\n', length);
        if (at_carriage_return) {
            const char *earlier =
                memchr(text + at, '\r', end != NULL ? (size_t)(end - text) - at : length);
            end = earlier != NULL ? earlier : end;
        }
        if (end != NULL) {
            return (size_t)(end - text);
        }
    }
    return size;
}

/* The size of the line end that starts `text`, or 0 if that takes more input to tell. */
static size_t line_end_size(const char *text, size_t size, bool ended)
{
    if (size == 0 || (size == 1 && text[0] == '\r' && !ended)) {
        return 0;
    }
    return size > 1 && text[0] == '\r' && text[1] == '\n' ? 2 : 1;
}

static input_result next_line(input *in, bool whole, tags_bytes *line)
{
    size_t size = 0; /* of the line so far, so that no byte is searched twice */
    for (;;) {
        size_t available = in->held.size - in->consumed;
        size_t end_size = 0;
        if (available > size) {
            const char *start = in->held.data + in->consumed;
            size += find_line_end(start + size, available - size, whole);
            end_size = line_end_size(start + size, available - size, in->ended);
        }
        if (size > in->longest_line) {
            input_report(in, in->line_number + 1, "longer than the limit of 2 GiB");
            return INPUT_FAILED;
        }
        if (end_size > 0 || (in->ended && size > 0)) {
            *line = (tags_bytes){in->held.data + in->consumed, whole ? size + end_size : size};
            in->consumed += size + end_size;
            in->line_number++;
            return INPUT_LINE;
        }
        if (in->ended) {
            return INPUT_END;
        }
        drop_consumed(in);
        if (!read_more(in)) {
            return INPUT_FAILED;
        }
    }
}

input_result input_next_line(input *in, tags_bytes *line)
{
    return next_line(in, false, line);
}

input_result input_next_whole_line(input *in, tags_bytes *line)
{
    return next_line(in, true, line);
}

bool input_holds_line(const input *in)
{
    size_t available = in->held.size - in->consumed;
    return available > 0 && memchr(in->held.data + in->consumed, '\n', available) != NULL;
}

bool input_report(const input *in, uint64_t line_number, const char *format, ...)
{
    char cause[CAUSE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return report("%s: line %" PRIu64 ": %s", in->name, line_number, cause);
}
