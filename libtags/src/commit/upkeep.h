/*
 * Work that follows commits: syncing, erasing, destroying keys, checkpointing. It is done in
 * rounds, by a thread that sleeps while the store is idle, or by whoever calls tags_sync.
 *
 * A round never needs the writer's turn, so a long group cannot delay an erasure. What does need
 * it (making erased space free, dropping frames) is left as chores, in small slices, for whoever
 * has the turn next.
 */
#ifndef TAGS_UPKEEP_H
#define TAGS_UPKEEP_H

#include "commit/erase.h"
#include "commit/keys.h"
#include "commit/writer.h"

struct upkeep {
    struct writer *writer;

    pthread_mutex_t round_lock;
    struct harvest gathered;
    struct reaper reaper;
    _Atomic uint64_t settled; /* all that died before this version is zero on the device */
    _Atomic bool held_back;   /* the last round left dead space or a key to a reader */
    _Atomic bool checkpoint_due;

    pthread_mutex_t chores_lock; /* taken after the writer's turn */
    _Atomic bool has_chores;
    struct harvest erased;
    size_t released; /* how much of `erased` */
    bool evicting;
    size_t evict_cursor;

    pthread_mutex_t sleep_lock;
    pthread_cond_t wake;
    pthread_t thread;
    bool running;
    bool stopping;
    _Atomic bool urgent;
    _Atomic bool wanted; /* a round is due within the period */
};

void upkeep_init(struct upkeep *upkeep, struct writer *writer);
tags_status upkeep_start(struct upkeep *upkeep);
void upkeep_stop(struct upkeep *upkeep);
void upkeep_destroy(struct upkeep *upkeep);

/* Has a round run soon. Cheap enough to call after every group. */
void upkeep_request(struct upkeep *upkeep, bool at_once);

tags_status upkeep_round(struct upkeep *upkeep);

/* With the writer's turn, between groups. */
tags_status upkeep_do_chore(struct upkeep *upkeep);
tags_status upkeep_finish_chores(struct upkeep *upkeep);

/* Runs rounds until all that is committed is durable and erased, or readers outlast `wait_ms`. */
tags_status upkeep_settle(struct upkeep *upkeep, uint32_t wait_ms);

#endif
