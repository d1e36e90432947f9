#include "cache.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

/* Of processor time on one disk, where a life takes a fraction of a second. */
#define PATIENCE_S 20

enum protection {
    PROTECTED,
    JUST_OPENED, /* stored to since the last look */
    OPEN,
};

static struct disk *disk;
static int descriptor;
static uint8_t *bytes;
static uint8_t *window;
static size_t readable_bytes;        /* of the window; a touch beyond is a fault */
static size_t loaded_count;          /* the pages from here on are zero */
static uint64_t serials[DISK_PAGES]; /* of the version that each page holds */
static volatile uint8_t protections[DISK_PAGES];
static volatile size_t open_pages[DISK_PAGES];
static volatile size_t open_count;

static void protect(size_t offset, size_t size, int protection)
{
    require(mprotect(window + offset, size, protection) == 0, "mprotect");
}

static void on_fault(int signal, siginfo_t *info, void *context)
{
    (void)context;
    size_t offset = (uintptr_t)info->si_addr - (uintptr_t)window;
    if (signal == SIGVTALRM) {
        trial_fail("the library is in a loop that does not end");
    }
    if (signal != SIGSEGV || offset >= WINDOW_BYTES) {
        trial_fail("%s", strsignal(signal));
    }
    if (offset >= readable_bytes) {
        trial_fail("byte %zu is touched, past the end of the file", offset);
    }
    size_t page = offset / PAGE_BYTES;
    protections[page] = JUST_OPENED;
    open_pages[open_count++] = page;
    protect(page * PAGE_BYTES, PAGE_BYTES, PROT_READ | PROT_WRITE);
}

static void set_up(void)
{
    descriptor = memfd_create("page cache", MFD_CLOEXEC);
    require(descriptor >= 0 && ftruncate(descriptor, DISK_BYTES) == 0, "memfd_create");
    bytes = mmap(NULL, DISK_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    window = mmap(NULL, WINDOW_BYTES, PROT_NONE, MAP_SHARED, descriptor, 0);
    require(bytes != MAP_FAILED && window != MAP_FAILED, "mmap");
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
    const int signals[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGVTALRM};
    for (size_t i = 0; i < COUNT(signals); i++) {
        require(sigaction(signals[i], &action, NULL) == 0, "sigaction");
    }
}

static void close_window(void)
{
    size_t size = disk_size(disk);
    if (size < readable_bytes) {
        protect(size, readable_bytes - size, PROT_NONE);
    }
    if (open_count > 0 || size > readable_bytes) {
        protect(0, size, PROT_READ);
    }
    readable_bytes = size;
    while (open_count > 0) {
        protections[open_pages[--open_count]] = PROTECTED;
    }
}

static void load_page(size_t page)
{
    const struct version *version = disk->pages[page].history.newest;
    if (serials[page] != version->serial) {
        memcpy(bytes + page * PAGE_BYTES, version->bytes, PAGE_BYTES);
        serials[page] = version->serial;
    }
}

void cache_load(struct disk *loaded)
{
    if (bytes == NULL) {
        set_up();
    }
    require(setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value = {PATIENCE_S, 0}}, NULL) == 0,
            "setitimer");
    disk = loaded;
    for (size_t page = 0; page < disk->page_count; page++) {
        load_page(page);
    }
    for (size_t page = disk->page_count; page < loaded_count; page++) {
        if (serials[page] != 0) {
            memset(bytes + page * PAGE_BYTES, 0, PAGE_BYTES);
            serials[page] = 0;
        }
    }
    loaded_count = disk->page_count;
    close_window();
}

struct disk *cache_disk(void)
{
    return disk;
}

int cache_descriptor(void)
{
    return descriptor;
}

uint8_t *cache_window(void)
{
    return window;
}

const uint8_t *cache_bytes(void)
{
    return bytes;
}

static bool has_changed(size_t page)
{
    const struct version *newest = disk->pages[page].history.newest;
    return memcmp(bytes + page * PAGE_BYTES, newest->bytes, PAGE_BYTES) != 0;
}

static void record(size_t page)
{
    struct history *history = &disk->pages[page].history;
    if (!disk->pages[page].allocated) {
        trial_fail("byte %zu is written in a hole, which a full disk would refuse",
                   page * PAGE_BYTES);
    }
    history_add_page(history, bytes + page * PAGE_BYTES);
    serials[page] = history->newest->serial;
    loaded_count = disk->page_count;
}

void cache_observe(void)
{
    for (size_t i = 0; i < open_count; i++) {
        size_t page = open_pages[i];
        if (protections[page] == JUST_OPENED || has_changed(page)) {
            record(page);
        }
        protections[page] = OPEN;
    }
}

void cache_protect(void)
{
    cache_observe();
    close_window();
}

void cache_write(size_t offset, const uint8_t *source, size_t size)
{
    if (offset + size > disk_size(disk)) {
        trial_fail("byte %zu is written, past the end of the file", offset + size - 1);
    }
    cache_observe();
    memmove(bytes + offset, source, size);
    for (size_t page = offset / PAGE_BYTES; page * PAGE_BYTES < offset + size; page++) {
        record(page);
    }
}

void cache_discard(size_t page)
{
    history_add_page(&disk->pages[page].history, NULL);
    disk->pages[page].allocated = false;
    load_page(page);
    loaded_count = disk->page_count;
}

void cache_audit(void)
{
    cache_observe();
    for (size_t page = 0; page < disk->page_count; page++) {
        if (has_changed(page)) {
            trial_fail("byte %zu changed by a call that is not simulated", page * PAGE_BYTES);
        }
    }
}
