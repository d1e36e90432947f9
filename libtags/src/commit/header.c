#include "commit/header.h"

#include "base/checksum.h"
#include "base/error.h"

#include <ctype.h>
#include <string.h>

tags_status header_format(struct header_file *file, struct device *device, const char *application)
{
    *file = (struct header_file){.device = device, .lock = PTHREAD_MUTEX_INITIALIZER};
    struct header *header = &file->now;
    memcpy(header->magic, FORMAT_MAGIC, sizeof header->magic);
    header->version = FORMAT_VERSION;
    if (application != NULL) {
        memcpy(header->application, application, strlen(application) + 1);
    }
    header->checkpoint = (struct journal_mark){.offset = HOME_OFFSET,
                                               .limit = HOME_OFFSET + HOME_BYTES,
                                               .heap_end = FIXED_CHUNKS * CHUNK_BYTES};
    TRY(device_random(device, &header->seed, sizeof header->seed));
    return device_random(device, header->secret, sizeof header->secret);
}

static tags_status match_application(const struct header_file *file, const char *wanted)
{
    char found[sizeof file->now.application] = {0};
    memcpy(found, file->now.application, sizeof found - 1);
    if (wanted == NULL || strcmp(found, wanted) == 0) {
        return TAGS_OK;
    }
    for (char *letter = found; *letter != '\0'; letter++) {
        *letter = isprint((unsigned char)*letter) ? *letter : '?';
    }
    return fail(TAGS_WRONG_FORMAT, "%s: this Tags store belongs to %s, not to %s",
                file->device->path, found[0] != '\0' ? found : "another program", wanted);
}

tags_status header_load(struct header_file *file, struct device *device, const char *application)
{
    *file = (struct header_file){.device = device, .lock = PTHREAD_MUTEX_INITIALIZER};
    bool is_store = false;
    uint32_t version = FORMAT_VERSION;
    for (uint64_t copy = 0; copy < HEADER_COPIES; copy++) {
        struct header header = {0};
        if (device_holds(device, copy * PAGE_BYTES, sizeof header)) {
            memcpy(&header, device->map + copy * PAGE_BYTES, sizeof header);
        }
        if (memcmp(header.magic, FORMAT_MAGIC, sizeof header.magic) != 0) {
            continue;
        }
        is_store = true;
        if (header.version != FORMAT_VERSION) {
            version = header.version;
        } else if (header.checksum == header_checksum(&header) &&
                   header.lease_count <= MAX_LEASES && header.serial > file->now.serial) {
            file->now = header;
            file->loaded_copy = copy;
        }
    }
    if (file->now.serial != 0) {
        return match_application(file, application);
    }
    if (!is_store) {
        return fail(TAGS_WRONG_FORMAT, "%s: not a Tags store%s", device->path,
                    device->raw ? "; a device becomes one only through init" : "");
    }
    if (version != FORMAT_VERSION) {
        return fail(TAGS_WRONG_FORMAT,
                    "%s: format version %u is unknown; this release reads version %d", device->path,
                    version, FORMAT_VERSION);
    }
    return fail_damaged(device->path, "header, both copies,", 0);
}

static tags_status write_copy(struct header_file *file, uint64_t copy)
{
    return device_write_synced(file->device, copy * PAGE_BYTES, &file->now, sizeof file->now);
}

/* If the disk has these bytes already, even a torn write leaves them. If not, it has the other. */
tags_status header_settle(struct header_file *file)
{
    return write_copy(file, file->loaded_copy);
}

struct header *header_edit(struct header_file *file)
{
    pthread_mutex_lock(&file->lock);
    return &file->now;
}

/* One after the other: a power cut tears at most one, and afterwards either is enough. */
tags_status header_store(struct header_file *file)
{
    file->now.serial++;
    file->now.checksum = header_checksum(&file->now);
    tags_status status = TAGS_OK;
    for (uint64_t i = 1; i <= HEADER_COPIES && status == TAGS_OK; i++) {
        status = write_copy(file, (file->loaded_copy + i) % HEADER_COPIES);
    }
    pthread_mutex_unlock(&file->lock);
    return status;
}

tags_status header_mark_durable(struct header_file *file, uint64_t sequence)
{
    struct header *header = header_edit(file);
    if (header->durable >= sequence) {
        pthread_mutex_unlock(&file->lock);
        return device_health(file->device);
    }
    header->durable = sequence;
    return header_store(file);
}
