#include "output.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/console.h"
#include "cli/escape.h"
#include "cli/report.h"

enum {
    FILE_GATHER = 256 << 10,
    PIPE_GATHER = 16 << 20
};

output output_open(void)
{
    struct stat status;
    int descriptor = console_descriptor(STDOUT_FILENO);
    return (output){.is_terminal = isatty(descriptor),
                    .is_file = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)};
}

void output_text(output *out, tags_bytes text, bool keep_layout)
{
    buffer *pending = &out->pending;
    if (!out->is_terminal) {
        buffer_append(pending, text.data, text.size);
    } else if (buffer_reserve(pending, text.size * ESCAPE_GROWTH)) {
        pending->size += escape(pending->data + pending->size, text, keep_layout);
    }
}

bool output_is_full(const output *out)
{
    return out->pending.failed || out->pending.size >= (out->is_file ? FILE_GATHER : PIPE_GATHER);
}

bool output_write(tags_bytes bytes)
{
    if (bytes.size == 0) {
        return true;
    }
    FILE *stream = console_stream(STDOUT_FILENO);
    if (fwrite(bytes.data, 1, bytes.size, stream) != bytes.size || fflush(stream) != 0) {
        return report("cannot write to standard output: %s", strerror(errno));
    }
    return true;
}

bool output_flush(output *out)
{
    tags_bytes bytes = {out->pending.data, out->pending.size};
    out->pending.size = 0;
    return !out->pending.failed && output_write(bytes);
}

bool output_flush_to_file(output *out)
{
    return !out->is_file || !output_is_full(out) || output_flush(out);
}

bool output_close(output *out)
{
    bool ok = output_flush(out);
    buffer_free(&out->pending);
    return ok;
}
