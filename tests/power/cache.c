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

static struct cache {
    struct disk *disk;
    int descriptor;
    uint8_t *bytes;
    uint8_t *window;
    size_t readable_bytes;        /* of the window; a touch beyond is a fault */
    size_t loaded_count;          /* the pages from here on are zero */
    uint64_t serials[DISK_PAGES]; /* of the version that each page holds */
    volatile uint8_t protections[DISK_PAGES];
    volatile size_t open_pages[DISK_PAGES];
    volatile size_t open_count;
} caches[MAX_FILES];

static void protect(const struct cache *cache, size_t offset, size_t size, int protection)
{
    require(mprotect(cache->window + offset, size, protection) == 0, "mprotect");
}

size_t cache_file_at(const void *address)
{
    size_t file = 0;
    while (file < MAX_FILES &&
           (caches[file].window == NULL ||
            (uintptr_t)address - (uintptr_t)caches[file].window >= WINDOW_BYTES)) {
        file++;
    }
    return file;
}

static void on_fault(int signal, siginfo_t *info, void *context)
{
    (void)context;
    size_t file = cache_file_at(info->si_addr);
    if (signal == SIGVTALRM) {
        trial_fail("the library is in a loop that does not end");
    }
    if (signal != SIGSEGV || file == MAX_FILES) {
        trial_fail("%s", strsignal(signal));
    }
    struct cache *cache = &caches[file];
    size_t offset = (uintptr_t)info->si_addr - (uintptr_t)cache->window;
    if (offset >= cache->readable_bytes) {
        trial_fail("byte %zu is touched, past the end of the file", offset);
    }
    size_t page = offset / PAGE_BYTES;
    cache->protections[page] = JUST_OPENED;
    cache->open_pages[cache->open_count++] = page;
    protect(cache, page * PAGE_BYTES, PAGE_BYTES, PROT_READ | PROT_WRITE);
}

static void set_up(struct cache *cache)
{
    int fd = memfd_create("page cache", MFD_CLOEXEC);
    require(fd >= 0 && ftruncate(fd, DISK_BYTES) == 0, "memfd_create");
    cache->descriptor = fd;
    cache->bytes = mmap(NULL, DISK_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    cache->window = mmap(NULL, WINDOW_BYTES, PROT_NONE, MAP_SHARED, fd, 0);
    require(cache->bytes != MAP_FAILED && cache->window != MAP_FAILED, "mmap");
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
    const int signals[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGVTALRM};
    for (size_t i = 0; i < COUNT(signals); i++) {
        require(sigaction(signals[i], &action, NULL) == 0, "sigaction");
    }
}

static void close_window(struct cache *cache)
{
    size_t size = disk_size(cache->disk) / PAGE_BYTES * PAGE_BYTES;
    if (size < cache->readable_bytes) {
        protect(cache, size, cache->readable_bytes - size, PROT_NONE);
    }
    if (cache->open_count > 0 || size > cache->readable_bytes) {
        protect(cache, 0, size, PROT_READ);
    }
    cache->readable_bytes = size;
    while (cache->open_count > 0) {
        cache->protections[cache->open_pages[--cache->open_count]] = PROTECTED;
    }
}

static void load_page(struct cache *cache, size_t page)
{
    const struct version *version = cache->disk->pages[page].history.newest;
    if (cache->serials[page] != version->serial) {
        memcpy(cache->bytes + page * PAGE_BYTES, version->bytes, PAGE_BYTES);
        cache->serials[page] = version->serial;
    }
}

void cache_load(size_t file, struct disk *loaded)
{
    struct cache *cache = &caches[file];
    cache->disk = loaded;
    if (loaded == NULL) {
        return;
    }
    if (cache->bytes == NULL) {
        set_up(cache);
    }
    require(setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value = {PATIENCE_S, 0}}, NULL) == 0,
            "setitimer");
    for (size_t page = 0; page < loaded->page_count; page++) {
        load_page(cache, page);
    }
    for (size_t page = loaded->page_count; page < cache->loaded_count; page++) {
        if (cache->serials[page] != 0) {
            memset(cache->bytes + page * PAGE_BYTES, 0, PAGE_BYTES);
            cache->serials[page] = 0;
        }
    }
    cache->loaded_count = loaded->page_count;
    close_window(cache);
}

struct disk *cache_disk(size_t file)
{
    return caches[file].disk;
}

int cache_descriptor(size_t file)
{
    return caches[file].descriptor;
}

uint8_t *cache_window(size_t file)
{
    return caches[file].window;
}

const uint8_t *cache_bytes(size_t file)
{
    return caches[file].bytes;
}

static bool has_changed(const struct cache *cache, size_t page)
{
    const struct version *newest = cache->disk->pages[page].history.newest;
    return memcmp(cache->bytes + page * PAGE_BYTES, newest->bytes, PAGE_BYTES) != 0;
}

static void record(struct cache *cache, size_t page)
{
    struct history *history = &cache->disk->pages[page].history;
    if (!cache->disk->pages[page].allocated) {
        trial_fail("byte %zu is written in a hole, which a full disk would refuse",
                   page * PAGE_BYTES);
    }
    history_add_page(history, cache->bytes + page * PAGE_BYTES);
    cache->serials[page] = history->newest->serial;
    cache->loaded_count = cache->disk->page_count;
}

void cache_observe(void)
{
    for (struct cache *cache = caches; cache < caches + MAX_FILES; cache++) {
        for (size_t i = 0; cache->disk != NULL && i < cache->open_count; i++) {
            size_t page = cache->open_pages[i];
            if (cache->protections[page] == JUST_OPENED || has_changed(cache, page)) {
                record(cache, page);
            }
            cache->protections[page] = OPEN;
        }
    }
}

void cache_protect(size_t file)
{
    cache_observe();
    close_window(&caches[file]);
}

void cache_write(size_t file, size_t offset, const uint8_t *source, size_t size)
{
    struct cache *cache = &caches[file];
    if (offset + size > disk_size(cache->disk)) {
        trial_fail("byte %zu is written, past the end of the file", offset + size - 1);
    }
    cache_observe();
    memmove(cache->bytes + offset, source, size);
    for (size_t page = offset / PAGE_BYTES; page * PAGE_BYTES < offset + size; page++) {
        record(cache, page);
    }
}

void cache_discard(size_t file, size_t page)
{
    struct cache *cache = &caches[file];
    history_add_page(&cache->disk->pages[page].history, NULL);
    cache->disk->pages[page].allocated = false;
    load_page(cache, page);
    cache->loaded_count = cache->disk->page_count;
}

void cache_audit(void)
{
    cache_observe();
    for (const struct cache *cache = caches; cache < caches + MAX_FILES; cache++) {
        for (size_t page = 0; cache->disk != NULL && page < cache->disk->page_count; page++) {
            if (has_changed(cache, page)) {
                trial_fail("byte %zu changed by a call that is not simulated", page * PAGE_BYTES);
            }
        }
    }
}
