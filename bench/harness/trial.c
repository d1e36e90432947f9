#include "harness/trial.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "harness/fail.h"
#include "harness/options.h"

enum {
    SAMPLE_MS = 10,
    SETTLE_MS = 50,
    SETTLE_LIMIT_MS = 120000,
    OPEN_DIRECTORIES = 8
};

static const char *engine_name;
static char directory[PATH_MAX];
static char store_path[PATH_MAX + sizeof "/store"];
static struct {
    _Atomic int64_t peak_memory; /* the parent raises it, and the trial resets it */
    _Atomic pid_t measured;      /* the process whose memory counts, or 0 */
} * shared;
static int64_t own_memory;
static double disk_bytes;
static volatile sig_atomic_t interruption;

static double read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

double wall_seconds(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

void sleep_ms(long milliseconds)
{
    nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000}, NULL);
}

/* Returns 0 for a process that has exited. */
static int64_t anonymous_memory(pid_t process)
{
    char line[256];
    snprintf(line, sizeof line, "/proc/%d/status", process);
    FILE *status = fopen(line, "r");
    if (status == NULL) {
        return 0;
    }
    static const char field[] = "RssAnon:";
    int64_t kibibytes = 0;
    while (fgets(line, sizeof line, status) != NULL) {
        if (strncmp(line, field, strlen(field)) == 0) {
            kibibytes = strtoll(line + strlen(field), NULL, 10);
        }
    }
    fclose(status);
    return kibibytes * 1024;
}

static void sample_memory(void)
{
    int64_t peak = shared->peak_memory;
    int64_t now = anonymous_memory(shared->measured);
    while (now > peak && !atomic_compare_exchange_weak(&shared->peak_memory, &peak, now)) {
    }
}

static int add_disk_use(const char *path, const struct stat *file, int kind, struct FTW *place)
{
    (void)path;
    (void)place;
    if (kind == FTW_F) {
        disk_bytes += (double)file->st_blocks * 512;
    }
    return 0;
}

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *place)
{
    (void)file;
    (void)kind;
    (void)place;
    return remove(path);
}

/* The sync keeps the file system's work on the removal out of the next trial. */
static void remove_directory(void)
{
    if (nftw(directory, remove_entry, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS) != 0) {
        fail("cannot remove %s: %s", directory, strerror(errno));
    }
    int parent = open(options.directory, O_RDONLY | O_DIRECTORY);
    if (parent >= 0) {
        fsync(parent);
        close(parent);
    }
}

static void note_interruption(int number)
{
    interruption = number;
}

static void handle_interruptions(void (*handler)(int))
{
    signal(SIGHUP, handler);
    signal(SIGINT, handler);
    signal(SIGTERM, handler);
}

static int watch(pid_t child)
{
    int status = -1;
    while (waitpid(child, &status, WNOHANG) == 0) {
        if (interruption != 0) {
            kill(child, SIGKILL);
        }
        sample_memory();
        sleep_ms(SAMPLE_MS);
    }
    return status;
}

void trial_run(const char *engine, void (*body)(const void *argument), const void *argument)
{
    engine_name = engine;
    snprintf(directory, sizeof directory, "%s/tags-bench.XXXXXX", options.directory);
    if (mkdtemp(directory) == NULL) {
        fail("cannot make a directory in %s: %s", options.directory, strerror(errno));
    }
    snprintf(store_path, sizeof store_path, "%s/store", directory);

    handle_interruptions(note_interruption);
    pid_t child = fork();
    if (child == 0) {
        handle_interruptions(SIG_DFL);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        shared->measured = getpid();
        trial_discount_memory();
        body(argument);
        _exit(0);
    }
    int status = child < 0 ? -1 : watch(child);
    remove_directory();
    handle_interruptions(SIG_DFL);

    if (interruption != 0) {
        raise(interruption);
    }
    if (child < 0) {
        fail("cannot fork a process for %s", engine);
    }
    if (WIFSIGNALED(status)) {
        fail("the trial of %s died: %s", engine, strsignal(WTERMSIG(status)));
    }
    if (status != 0) {
        fail("the trial of %s failed", engine);
    }
}

void trials_repeat(void (*run)(uint32_t records))
{
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) {
        fail("out of memory");
    }
    samples_create();

    bool show_progress = isatty(STDERR_FILENO);
    if (show_progress) {
        fputs("warming up\n", stderr);
    }
    run(options.records / 10);
    samples_clear();
    for (uint32_t number = 1; number <= options.runs; number++) {
        if (show_progress) {
            fprintf(stderr, "run %u of %u\n", number, options.runs);
        }
        run(options.records);
    }
}

const char *trial_path(void)
{
    return store_path;
}

void trial_discount_memory(void)
{
    own_memory = anonymous_memory(getpid());
}

void trial_measure_daemon(pid_t daemon)
{
    shared->measured = daemon;
    own_memory = 0;
}

void trial_warm_memory(uint64_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        return;
    }
    madvise(memory, bytes, MADV_HUGEPAGE);
    madvise(memory, bytes, MADV_POPULATE_WRITE);
    munmap(memory, bytes);
}

static int drop_file(const char *path, const struct stat *file, int kind, struct FTW *place)
{
    (void)file;
    (void)place;
    if (kind != FTW_F) {
        return 0;
    }
    int descriptor = must(open(path, O_RDONLY), "open", path);
    must(fsync(descriptor), "sync", path); /* a dirty page would stay */
    errno = posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED);
    must(errno == 0 ? 0 : -1, "drop from the cache", path);
    return close(descriptor);
}

void trial_drop_cache(void)
{
    must(nftw(directory, drop_file, OPEN_DIRECTORIES, FTW_PHYS), "walk", directory);
}

void trial_settle(void)
{
    for (int waited = 0; waited < SETTLE_LIMIT_MS; waited += SETTLE_MS) {
        double before = read_clock(CLOCK_PROCESS_CPUTIME_ID);
        sleep_ms(SETTLE_MS);
        double busy_ms = (read_clock(CLOCK_PROCESS_CPUTIME_ID) - before) * 1000;
        if (busy_ms < 0.02 * SETTLE_MS) {
            return;
        }
    }
}

/* A daemon's time moves from its own clock to that of the children when it is waited for. */
static double cpu_seconds(void)
{
    struct rusage children;
    getrusage(RUSAGE_CHILDREN, &children);
    double total = read_clock(CLOCK_PROCESS_CPUTIME_ID) +
                   (double)(children.ru_utime.tv_sec + children.ru_stime.tv_sec) +
                   (double)(children.ru_utime.tv_usec + children.ru_stime.tv_usec) / 1e6;
    pid_t daemon = shared->measured;
    clockid_t clock;
    if (daemon != 0 && daemon != getpid() && clock_getcpuclockid(daemon, &clock) == 0) {
        total += read_clock(clock);
    }
    return total;
}

struct stopwatch stopwatch_start(void)
{
    shared->peak_memory = anonymous_memory(shared->measured);
    return (struct stopwatch){wall_seconds(), cpu_seconds()};
}

struct sample stopwatch_stop(struct stopwatch start, uint64_t operations)
{
    struct sample sample = {.engine = engine_name, .seconds = wall_seconds() - start.wall};
    sample.cpu_seconds = cpu_seconds() - start.cpu;
    sample.ops_per_s = (double)operations / sample.seconds;

    sample_memory();
    int64_t growth = shared->peak_memory - own_memory;
    sample.memory_bytes = growth > 0 ? (double)growth : 0;

    disk_bytes = 0;
    nftw(directory, add_disk_use, OPEN_DIRECTORIES, FTW_PHYS | FTW_MOUNT);
    sample.disk_bytes = disk_bytes;
    return sample;
}
