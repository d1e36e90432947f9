/* The file systems that are compared. Each keeps its state on the disk, and appears at MOUNT. */
#ifndef BENCH_FS_ENGINE_H
#define BENCH_FS_ENGINE_H

#include <stdbool.h>

/* Relative to the trial's working directory. */
#define MOUNT "mount"

enum {
    FS_ENGINES = 8
};

struct fs_engine {
    const char *name;
    const char *format;    /* a script that prepares the disk, if one is needed */
    const char *daemon[9]; /* a command that stays in the foreground; none for plain ext4 */
    bool descriptor_per_file;
    bool linear_directories; /* it searches the whole directory to add a name */
};

extern const struct fs_engine fs_engines[FS_ENGINES];

/* Needs the disk to be mounted, as the other two do. */
void engine_format(const struct fs_engine *engine);

void engine_mount(const struct fs_engine *engine);

/* Returns when the daemon has exited. Does nothing if no engine is mounted. */
void engine_unmount(void);

#endif
