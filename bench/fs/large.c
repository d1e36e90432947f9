#include "fs/large.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "fs/content.h"
#include "fs/phase.h"
#include "harness/fail.h"
#include "harness/options.h"
#include "harness/random.h"

static const char path[] = MOUNT "/large";

/* A visit to each piece of the file, with one call for each. */
struct pass {
    const char *workload; /* NULL if it only prepares or checks another */
    int flags;            /* for open */
    uint32_t pieces;
    size_t size;
    size_t stride;         /* from one piece to the next, if that is more than `size` */
    uint32_t version;      /* of the content */
    uint64_t shuffle_seed; /* 0 to go in order */
};

static void run(struct pass pass)
{
    uint32_t *order = allocate(pass.pieces, sizeof *order);
    random_order(order, pass.pieces, pass.shuffle_seed);
    size_t stride = pass.stride != 0 ? pass.stride : pass.size;
    bool writing = pass.flags != O_RDONLY;

    struct stopwatch start = phase_begin();
    int file = must(open(path, pass.flags, 0644), "open", path);
    for (uint32_t i = 0; i < pass.pieces; i++) {
        uint64_t piece = pass.shuffle_seed != 0 ? order[i] : i;
        (writing ? content_write : content_check)(file, (off_t)(piece * stride), pass.size,
                                                  (uint64_t)pass.version << 32 | piece);
    }
    if (writing) {
        must(fsync(file), "sync", path);
    }
    must(close(file), "close", path);
    if (pass.workload != NULL) {
        phase_end(pass.workload, start, pass.pieces, pass.size);
    }
    free(order);
}

static void write_in_order(const char *workload, uint32_t calls)
{
    run((struct pass){workload, O_WRONLY | O_CREAT, calls, .size = LARGE_CALL_BYTES});
}

static void run_and_check(struct pass pass)
{
    run(pass);
    pass.workload = NULL;
    pass.flags = O_RDONLY;
    run(pass);
}

void time_large_file(uint32_t calls)
{
    write_in_order("seqw", calls);
    if (workload_wanted("seqr")) {
        run((struct pass){"seqr", O_RDONLY, calls, .size = LARGE_CALL_BYTES});
    }
    /* randr always follows randw, which may have changed where the pieces lie. */
    if (workload_wanted("randw,randr")) {
        run((struct pass){"randw", O_WRONLY, calls, LARGE_CALL_BYTES, .version = 1,
                          .shuffle_seed = 1});
        run((struct pass){"randr", O_RDONLY, calls, LARGE_CALL_BYTES, .version = 1,
                          .shuffle_seed = 2});
    }
}

void time_page_overwrites(uint32_t calls)
{
    write_in_order(NULL, calls);
    run_and_check((struct pass){"randw-4k", O_WRONLY, calls, PAGE_BYTES, .stride = LARGE_CALL_BYTES,
                                .version = 1, .shuffle_seed = 1});
}

void time_appends(uint32_t appends)
{
    run_and_check(
        (struct pass){"append", O_WRONLY | O_CREAT | O_APPEND, appends, .size = APPEND_BYTES});
}
