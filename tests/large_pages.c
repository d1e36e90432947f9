/*
 * Linked into a test, stands in for a kernel with pages of 64 KiB: it reports that size, places
 * mappings at multiples of it, and ends the test at any address or offset that such a kernel would
 * refuse. qemu-user's own option cannot do this, since it cuts a mapping at the end of its file.
 */
#include "power/wrap.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define LARGE_PAGE ((size_t)64 * 1024)

/* Only a store that outgrows memory asks for single pages ahead. */
#define SMALL_MEMORY_PAGES 256

static size_t whole_pages(size_t size)
{
    return (size + LARGE_PAGE - 1) / LARGE_PAGE * LARGE_PAGE;
}

static void require_aligned(const char *what, uintptr_t value)
{
    if (value % LARGE_PAGE != 0) {
        fprintf(stderr, "%s is not a multiple of 64 KiB: %#jx\n", what, (uintmax_t)value);
        abort();
    }
}

WRAP(long, sysconf, int name)
{
    if (name == _SC_PHYS_PAGES) {
        long pages = real_sysconf(name) / ((long)LARGE_PAGE / real_sysconf(_SC_PAGESIZE));
        return getenv("TAGS_TEST_SMALL_MEMORY") != NULL ? SMALL_MEMORY_PAGES : pages;
    }
    return name == _SC_PAGESIZE ? (long)LARGE_PAGE : real_sysconf(name);
}

WRAP(int, madvise, void *place, size_t size, int advice)
{
    require_aligned("the address for madvise", (uintptr_t)place);
    return real_madvise(place, whole_pages(size), advice);
}

WRAP(int, munmap, void *place, size_t size)
{
    require_aligned("the address for munmap", (uintptr_t)place);
    return real_munmap(place, whole_pages(size));
}

WRAP(void *, mmap, void *place, size_t size, int protection, int flags, int fd, off_t offset)
{
    require_aligned("the offset for mmap", (uintptr_t)offset);
    size = whole_pages(size);
    if ((flags & MAP_FIXED) != 0) {
        require_aligned("the address for mmap", (uintptr_t)place);
        return real_mmap(place, size, protection, flags, fd, offset);
    }
    char *room = real_mmap(NULL, size + LARGE_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED) {
        return MAP_FAILED;
    }
    size_t before = whole_pages((uintptr_t)room) - (uintptr_t)room;
    if (before > 0) {
        real_munmap(room, before);
    }
    real_munmap(room + before + size, LARGE_PAGE - before);
    void *map = real_mmap(room + before, size, protection, flags | MAP_FIXED, fd, offset);
    if (map == MAP_FAILED) {
        real_munmap(room + before, size);
    }
    return map;
}
