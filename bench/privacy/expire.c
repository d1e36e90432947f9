/* Nothing is asked of the store while it is timed: its file is watched from outside. */
#include "privacy/expire.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "harness/fail.h"
#include "harness/trial.h"
#include "privacy/engine.h"

enum {
    EXPIRING_ONE_IN = 5,
    LONGEST_WAIT_MS = 60000
};

static const char doomed[VALUE_SIZE] = "This value expires, and must then leave the device.";

static void load(uint32_t records, uint64_t deadline)
{
    tagkv_records.create(trial_path());
    for (uint32_t number = 0; number < records;) {
        static struct record batch[WRITE_BATCH];
        struct record *next = batch;
        for (; next < batch + WRITE_BATCH && number < records; next++, number++) {
            *next = record_make(number, VERSION_FIRST, first_objection_of(number));
            /* One in five of each subject's, so that no subject goes as a whole. */
            if ((subject_of(number) + number / subject_count()) % EXPIRING_ONE_IN == 0) {
                next->pair.value = doomed;
                next->expires_ms = deadline;
            }
        }
        tagkv_records.insert(batch, (size_t)(next - batch));
    }
    tagkv_records.sync();
}

struct watch {
    int fd;
    const char *file;
    size_t size;
    const char **values;
    size_t count;
};

static struct watch find_doomed(uint32_t records)
{
    struct watch watch = {.fd = must(open(trial_path(), O_RDONLY), "open", trial_path())};
    watch.size = (size_t)lseek(watch.fd, 0, SEEK_END);
    watch.file = mmap(NULL, watch.size, PROT_READ, MAP_SHARED, watch.fd, 0);
    if (watch.file == MAP_FAILED) {
        fail("cannot map %s", trial_path());
    }
    watch.values = allocate(records, sizeof *watch.values);
    const char *end = watch.file + watch.size;
    for (const char *at = watch.file;
         watch.count < records && (at = memmem(at, (size_t)(end - at), doomed, strlen(doomed)));
         at++) {
        watch.values[watch.count++] = at;
    }
    return watch;
}

static void forget(struct watch *watch)
{
    munmap((void *)watch->file, watch->size);
    close(watch->fd);
    free(watch->values);
}

/* The deadline is part of the data, so a load that overruns it is done again with a later one. */
static struct watch prepare(uint32_t records, uint64_t *deadline)
{
    for (uint64_t allowed_ms = 500 + records / 250;; allowed_ms *= 2) {
        *deadline = now_ms() + allowed_ms;
        load(records, *deadline);
        struct watch watch = find_doomed(records);
        trial_settle();
        if (now_ms() < *deadline) {
            return watch;
        }
        forget(&watch);
        tagkv_records.close();
        must(unlink(trial_path()), "remove", trial_path());
    }
}

void measure_expiry(uint32_t records)
{
    uint64_t deadline;
    records_prepare(records);
    struct watch watch = prepare(records, &deadline);
    if (watch.count == 0) {
        fail("the values that are to expire are not in the file");
    }
    while (now_ms() < deadline) {
        sleep_ms(1);
    }
    struct stopwatch start = stopwatch_start();
    for (size_t i = 0; i < watch.count; i++) {
        while (memcmp(watch.values[i], doomed, strlen(doomed)) == 0) {
            if (now_ms() > deadline + LONGEST_WAIT_MS) {
                fail("an expired value is still in the file after a minute");
            }
            sleep_ms(1);
        }
    }
    must(fdatasync(watch.fd), "sync", trial_path());
    uint64_t taken_ms = now_ms() - deadline;
    struct sample sample = stopwatch_stop(start, watch.count);
    forget(&watch);

    watch = find_doomed(records);
    if (watch.count != 0) {
        fail("%zu expired values have moved within the file", watch.count);
    }
    forget(&watch);
    record_figure("expire", sample, (double)taken_ms, "ms until zero on the device");
    tagkv_records.close();
}
