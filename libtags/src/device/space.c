/*
 * The file's size and blocks. A store through the mapping cannot report a full disk except by
 * SIGBUS, so blocks are allocated before they are written. The holes that make this matter are our
 * own, in free chunks, and those of a sparse copy, which lie wherever the file was zero.
 */
#include "device/device.h"

#include "base/bits.h"
#include "base/error.h"
#include "base/format.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

static int allocate(const struct device *device, uint64_t offset, uint64_t size)
{
    int error = EINTR;
    while (error == EINTR) {
        error = posix_fallocate(device->fd, (off_t)offset, (off_t)size);
    }
    return error;
}

static bool is_hollow(const struct device *device, uint64_t chunk)
{
    return (device->hollow[chunk / 64] & bit(chunk % 64)) != 0;
}

/* The start of the range's first chunk that may have a hole, or else its end or more. */
static uint64_t first_hollow(const struct device *device, struct range range)
{
    uint64_t chunk = range.start / CHUNK_BYTES;
    while (chunk * CHUNK_BYTES < range.end && !is_hollow(device, chunk)) {
        chunk++;
    }
    return chunk * CHUNK_BYTES;
}

bool device_may_have_holes(const struct device *device, struct range range)
{
    return device->sparse && first_hollow(device, range) < range.end;
}

void device_note_holes(struct device *device, uint64_t offset, uint64_t size)
{
    uint64_t end = divide_up(offset + size, CHUNK_BYTES);
    for (uint64_t chunk = offset / CHUNK_BYTES; chunk < end;) {
        uint64_t count = min_u64(end - chunk, 64 - chunk % 64);
        device->hollow[chunk / 64] |= low_bits(count) << chunk % 64;
        chunk += count;
    }
    device->sparse = true;
}

void device_punch(struct device *device, uint64_t offset, uint64_t size)
{
    if (device->raw) {
        return;
    }
    pthread_mutex_lock(&device->hollow_lock);
    device_note_holes(device, offset, size);
    fallocate(device->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset, (off_t)size);
    pthread_mutex_unlock(&device->hollow_lock);
}

/* Allocates the whole of every `unit` that the range touches. Returns 0 or an errno. */
static int fill_units(struct device *device, uint64_t offset, uint64_t size, uint64_t unit)
{
    uint64_t end = min_u64(round_up(offset + size, unit), device_size(device));
    uint64_t start = first_hollow(device, (struct range){offset - offset % unit, end});
    if (start >= end) {
        return 0;
    }
    pthread_mutex_lock(&device->hollow_lock);
    end = min_u64(end, device_size(device)); /* or this would undo a shrink */
    int error = start < end ? allocate(device, start, end - start) : 0;
    for (uint64_t chunk = start / CHUNK_BYTES; error == 0 && chunk * CHUNK_BYTES < end; chunk++) {
        device->hollow[chunk / 64] &= ~bit(chunk % 64);
    }
    pthread_mutex_unlock(&device->hollow_lock);
    return error;
}

static tags_status fill(struct device *device, uint64_t offset, uint64_t size, uint64_t unit)
{
    int error = device->sparse ? fill_units(device, offset, size, unit) : 0;
    return error == 0 ? TAGS_OK : fail_system(error, device->path, "grow");
}

tags_status device_fill(struct device *device, uint64_t offset, uint64_t size)
{
    return fill(device, offset, size, CHUNK_BYTES);
}

tags_status device_fill_folios(struct device *device, uint64_t offset, uint64_t size)
{
    return fill(device, offset, size, FOLIO_BYTES);
}

tags_status device_choose_way(struct device *device, uint64_t offset, uint64_t size, bool can_call,
                              bool *by_call)
{
    tags_status status = *by_call ? TAGS_OK : device_fill_folios(device, offset, size);
    *by_call = *by_call || (status != TAGS_OK && can_call);
    return *by_call ? device_fill(device, offset, size) : status;
}

tags_status device_grow(struct device *device, uint64_t size)
{
    if (device->raw) {
        return fail_system(ENOSPC, device->path, "grow");
    }
    if (size > TAGS_MAX_STORE_SIZE) {
        return fail(TAGS_LIMIT, "%s: a store cannot grow past 4 TiB", device->path);
    }
    if (device->map != NULL && size > device->map_size) {
        return fail(TAGS_LIMIT,
                    "%s: only %" PRIu64 " MiB of address space could be reserved for the store; "
                    "raise `ulimit -v` and open it again",
                    device->path, device->map_size / MIB);
    }
    uint64_t old_size = device->size;
    int error = allocate(device, old_size, size - old_size);
    if (error != 0) {
        TRY(device_shrink(device, old_size)); /* part of it may have been allocated */
        return fail_system(error, device->path, "grow");
    }
    if (device->has_grown && old_size >= HUGE_PAGES_FROM) { /* once may be just a single put */
        prefault_start(&device->prefault, device, (struct range){old_size, size});
    }
    device->has_grown = true;
    device->size = size;
    return TAGS_OK;
}

tags_status device_shrink(struct device *device, uint64_t size)
{
    if (device->raw) {
        return TAGS_OK;
    }
    prefault_finish(&device->prefault);
    pthread_mutex_lock(&device->hollow_lock);
    int error = EINTR;
    while (error == EINTR) {
        error = ftruncate(device->fd, (off_t)size) == 0 ? 0 : errno;
    }
    if (error == 0) {
        device->size = size;
    }
    pthread_mutex_unlock(&device->hollow_lock);
    return error == 0 ? TAGS_OK : fail_system(error, device->path, "truncate");
}
