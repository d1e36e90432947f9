#include "fs/small.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fs/content.h"
#include "fs/phase.h"
#include "fs/process.h"
#include "harness/fail.h"
#include "harness/options.h"

enum {
    FILES_PER_FOLDER = 100
};

struct place {
    char folder[32];
    char file[48];
};

static struct place place_of(uint32_t number)
{
    struct place place;
    snprintf(place.folder, sizeof place.folder, MOUNT "/d%u", number / FILES_PER_FOLDER);
    snprintf(place.file, sizeof place.file, "%s/f%u", place.folder, number);
    return place;
}

static int create_new(const char *path)
{
    return must(open(path, O_WRONLY | O_CREAT | O_EXCL, 0644), "create", path);
}

static void create_files(uint32_t files)
{
    struct stopwatch start = phase_begin();
    for (uint32_t number = 0; number < files; number++) {
        struct place place = place_of(number);
        if (number % FILES_PER_FOLDER == 0) {
            must(mkdir(place.folder, 0755), "make", place.folder);
        }
        int file = create_new(place.file);
        content_write(file, 0, SMALL_FILE_BYTES, number);
        must(close(file), "close", place.file);
    }
    phase_make_durable();
    phase_end("create", start, files, 0);
}

static void read_files(uint32_t files)
{
    struct stopwatch start = phase_begin();
    for (uint32_t number = 0; number < files; number++) {
        struct place place = place_of(number);
        int file = must(open(place.file, O_RDONLY), "open", place.file);
        content_check(file, 0, SMALL_FILE_BYTES, number);
        must(close(file), "close", place.file);
    }
    phase_end("read", start, files, 0);
}

static void delete_files(uint32_t files)
{
    struct stopwatch start = phase_begin();
    for (uint32_t number = 0; number < files; number++) {
        struct place place = place_of(number);
        must(unlink(place.file), "delete", place.file);
        if ((number + 1) % FILES_PER_FOLDER == 0 || number + 1 == files) {
            must(rmdir(place.folder), "delete", place.folder);
        }
    }
    phase_make_durable();
    phase_end("delete", start, files, 0);
}

void time_small_files(uint32_t files)
{
    create_files(files);
    if (workload_wanted("read")) {
        read_files(files);
    }
    if (workload_wanted("delete")) {
        delete_files(files);
    }
}

void time_huge_directory(uint32_t files)
{
    struct stopwatch start = phase_begin();
    for (uint32_t number = 0; number < files; number++) {
        char path[32];
        snprintf(path, sizeof path, MOUNT "/file-%u", number);
        must(close(create_new(path)), "close", path);
    }
    phase_make_durable();
    phase_end("million", start, files, 0);

    phases_remount();
    if (shell_number("ls -U \"$1\" | grep -c ^file-", MOUNT) != files) {
        fail("the directory does not list its %u files", files);
    }
}
