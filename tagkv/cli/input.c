#include "input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/report.h"
#include "cli/signals.h"

enum {
    READ_SIZE = 256 << 10
};

bool input_open(input *in, const char *path)
{
    *in = (input){.name = "standard input", .descriptor = STDIN_FILENO};
    if (strcmp(path, "-") != 0) {
        in->name = path;
        in->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
        if (in->descriptor < 0) {
            return report("cannot open %s: %s", path, strerror(errno));
        }
    }
    struct stat status;
    if (fstat(in->descriptor, &status) == 0 && S_ISREG(status.st_mode)) {
        in->file_size = (uint64_t)status.st_size;
    }
    return true;
}

void input_close(input *in)
{
    if (in->descriptor != STDIN_FILENO) {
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
        size = read(in->descriptor, in->held.data + in->held.size, READ_SIZE);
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

input_result input_next_line(input *in, tags_bytes *line)
{
    size_t size = 0; /* of the line so far, so that no byte is searched twice */
    for (;;) {
        size_t available = in->held.size - in->consumed;
        if (available > size) {
            const char *start = in->held.data + in->consumed;
            const char *newline = memchr(start + size, '\n', available - size);
            size = newline != NULL ? (size_t)(newline - start) : available;
        }
        if (size > INPUT_MAX_LINE_SIZE) {
            report("%s: line %" PRIu64 ": longer than the limit of 2 GiB", in->name,
                   in->line_number + 1);
            return INPUT_FAILED;
        }
        bool has_newline = size < available;
        if (has_newline || (in->ended && size > 0)) {
            *line = (tags_bytes){in->held.data + in->consumed, size};
            in->consumed += has_newline ? size + 1 : size;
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
