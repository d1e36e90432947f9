/* The system calls of libtags/src/device, answered from the simulated disk. */
#ifndef POWER_CALLS_H
#define POWER_CALLS_H

#include "disk.h"

/* Any file in this folder is simulated. Calls on other paths go to the real system. */
#define STORE_FOLDER "/simulated"
#define STORE_PATH STORE_FOLDER "/store"

struct observer {
    /* A moment at which the power could fail. */
    void (*moment)(const char *event);

    /* The page's block is about to go back to the file system, with whatever it holds. */
    void (*giving_back)(size_t file, size_t page);

    void (*sync_failed)(void);
};

void calls_start(const struct folder_image *folder, const struct observer *observer);

/* Tells the observer. */
void calls_moment(const char *event);

/* Has the nth sync from now fail, and leave its pages marked as clean, as Linux does. */
void calls_fail_sync(size_t nth);
bool calls_sync_will_fail(void);
bool calls_sync_has_failed(void);

/* Has every realloc of more than a page fail from now on, which keeps the eraser from working. */
void calls_starve(void);
bool calls_are_starved(void);

#endif
