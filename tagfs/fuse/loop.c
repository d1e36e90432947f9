/*
 * Most of a small request's cost is waking a daemon that sleeps on an idle core. So while requests
 * follow each other closely and no other task wants the core, the loop asks again without sleeping.
 * Where it can, the escort does better, and then there is no need.
 */
#include "fuse/loop.h"

#include "fuse/escort.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <poll.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define SPIN_NS 100000 /* how long to ask before sleeping */
#define READ_AHEAD_BYTES (128 * 1024)
#define SURVEY_EVERY_NS 1000000 /* how often to look at the load */

struct loop {
    struct pollfd waits[2]; /* the kernel, and the order to stop */
    struct syncer *syncer;
    struct escort escort;
    int load_fd;
    long cores;
    uint64_t surveyed_at;
    bool core_is_free;
    bool busy; /* the last request came soon after the one before */
};

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* The fourth field of /proc/loadavg starts with the number of tasks that can run, us included. */
static bool has_free_core(const struct loop *loop)
{
    char text[128] = "";
    char *slash = pread(loop->load_fd, text, sizeof text - 1, 0) > 0 ? strchr(text, '/') : NULL;
    char *field = slash == NULL ? NULL : memrchr(text, ' ', (size_t)(slash - text));
    return field != NULL && loop->cores > 1 && strtol(field, NULL, 10) <= loop->cores;
}

/* Returns whether the loop should go on. */
static bool wait_for_kernel(struct loop *loop, int timeout_ms)
{
    return poll(loop->waits, 2, timeout_ms) <= 0 || loop->waits[1].revents == 0;
}

/* Returns the request's size, 0 at the end, or a negative errno value. */
static int receive(struct loop *loop, struct fuse_session *session, struct fuse_buf *request)
{
    uint64_t idle_since = now_ns();
    if (idle_since - loop->surveyed_at > SURVEY_EVERY_NS) {
        loop->surveyed_at = idle_since;
        loop->core_is_free = loop->busy && !loop->escort.attached && has_free_core(loop);
        if (!wait_for_kernel(loop, 0)) {
            return 0;
        }
    }
    for (;;) {
        int result = fuse_session_receive_buf(session, request);
        uint64_t waited = now_ns() - idle_since;
        if (result != -EAGAIN && result != -EINTR) {
            loop->busy = waited < 2 * SPIN_NS;
            return result;
        }
        syncer_tick(loop->syncer, result == -EAGAIN);
        bool spin = loop->busy && loop->core_is_free && !loop->escort.attached && waited < SPIN_NS;
        if (!spin && !wait_for_kernel(loop, -1)) {
            return 0;
        }
    }
}

/* Nobody waits for a FORGET, and read-ahead is best served beside its caller, not in turn. */
static void tell_escort(struct loop *loop, const struct fuse_in_header *request)
{
    const struct fuse_read_in *reading = (const void *)(request + 1);
    if (request->pid != 0 && request->opcode != FUSE_FORGET &&
        (request->opcode != FUSE_READ || reading->size < READ_AHEAD_BYTES)) {
        escort_note(&loop->escort, (pid_t)request->pid, loop->busy);
    }
}

int loop_run(struct fuse_session *session, struct syncer *syncer, int stop_fd)
{
    int fd = fuse_session_fd(session);
    if (fcntl(fd, F_SETFL, O_NONBLOCK) != 0) {
        return errno;
    }
    cpu_set_t cores;
    struct loop loop = {.waits = {{.fd = fd, .events = POLLIN}, {.fd = stop_fd, .events = POLLIN}},
                        .syncer = syncer,
                        .load_fd = open("/proc/loadavg", O_RDONLY | O_CLOEXEC),
                        .cores = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores)
                                                                                 : 1};
    struct fuse_buf request = {0};
    int result = 0;
    escort_start(&loop.escort);
    while (!fuse_session_exited(session) && (result = receive(&loop, session, &request)) > 0) {
        tell_escort(&loop, request.mem);
        fuse_session_process_buf(session, &request);
        syncer_tick(syncer, false);
    }
    escort_stop(&loop.escort);
    free(request.mem);
    if (loop.load_fd >= 0) {
        close(loop.load_fd);
    }
    return result < 0 ? -result : 0;
}
