/* The layers below the graph, put together: opening, taking turns to write, and closing. */
#ifndef TAGS_ENGINE_H
#define TAGS_ENGINE_H

#include "commit/upkeep.h"

struct engine {
    struct device device;
    struct header_file header;
    bool crashed; /* read-only, and the last writer did not close the store */
    struct pager pager;
    struct flusher flusher;
    struct checkpointer checkpointer;
    struct writer writer;
    struct upkeep upkeep;
    _Atomic uint64_t arrivals;   /* threads that have had to wait for the turn, */
    _Atomic uint64_t admissions; /* and those of them that have got it */
    _Atomic bool crowded; /* the next group should wait for dead space instead of for more file */
};

/*
 * `engine` must be zeroed, and be destroyed afterwards whatever these return. The first loads the
 * header, and changes nothing. After the second, a writer must start upkeep.
 */
tags_status engine_open(struct engine *engine, const char *path, const tags_options *options);
tags_status engine_recover(struct engine *engine, const tags_options *options);

/* Makes a nameless store. Its first group must call heap_format; then it can be published. */
tags_status engine_create(struct engine *engine, const char *path, const tags_options *options);
tags_status engine_publish(struct engine *engine);

/* Leaves the file with nothing to recover or erase. No group may be open. */
tags_status engine_shut_down(struct engine *engine);
void engine_destroy(struct engine *engine);

#define WAIT_FOR_EVER UINT32_MAX

/* Takes the writer's turn and begins a group, which one of the next two ends. */
tags_status engine_begin(struct engine *engine, uint32_t wait_ms, struct savepoint *savepoint);
tags_status engine_commit(struct engine *engine);
void engine_abort(struct engine *engine);

/* Without the turn: waits a little for those who wait for it. */
void engine_yield(struct engine *engine);

#endif
