/*
 * Versioned lines. Everything in a store that changes (edge tables, allocator maps, counts) is
 * made of 64-byte lines, and the layers above read and edit them as if they were alone. Isolation,
 * abort and the journal all come from one record of those edits, the undo log.
 *
 * - The file's lines are never edited directly: the kernel may write the mapping back at any
 *   moment. The first edit copies the line's block to a frame in scratch memory, and the frame is
 *   then the truth. Only a checkpoint changes lines in the file, and only under a frame.
 * - Before a line first changes in a group, it is copied to the undo log, and its seal becomes the
 *   number of that copy, its stamp. The copy keeps the stamp before, so stamps chain a history:
 *
 *       frame            undo[41]         undo[7]
 *       | now | 41 | --> | before | 7 | --> | first | STAMP_FILE |
 *
 * - A version is the value of the next stamp between two groups. A reader of version V copies the
 *   line and then follows stamps until one is below V. A copy that the writer tore has a stamp of
 *   V or more, so it is thrown away: readers never wait and never retry for an edit.
 * - Stamps only rise. A rollback restores the words and leaves the stamp.
 *
 * Errors stick to the view. After one, reads may give zeroes and edits may go nowhere, so callers
 * run on to the end of their operation, and check the view before they touch the file.
 */
#ifndef TAGS_PAGER_H
#define TAGS_PAGER_H

#include "device/device.h"
#include "pager/undo.h"

#define VERSION_WRITER UINT64_MAX

typedef _Atomic(struct line *) frame_pointer;

struct frame_use {
    struct line *frame;
    uint64_t block; /* of the file */
};

struct pager {
    struct device *device;
    uint64_t seed;
    frame_pointer *frames; /* by block of the file; NULL in a read-only store */

    /* The rest is the writer's. It starts a cache line, to leave the readers' one unshared. */
    _Alignas(128) uint64_t group_start; /* the first stamp of the outermost group */
    uint64_t savepoint;                 /* and of the innermost */
    struct undo undo;
    struct scratch scratch;
    struct frame_use *uses; /* the first `framed_count` hold a block; the rest are free */
    size_t framed_count;
    size_t frame_count;
    struct line sink; /* takes the edits of a view that has failed */

    struct readers readers;
};

struct view {
    struct pager *pager;
    uint64_t version;
    tags_status status;  /* of the first failure */
    uint32_t node_bytes; /* of the latest small node: a guess at how much of the next to prefetch */
    struct workspace *workspace; /* for the nodes of an encrypted store; NULL in a plain one */
};

/* `pager` must be zeroed. */
tags_status pager_init(struct pager *pager, struct device *device, uint64_t seed);
void pager_destroy(struct pager *pager);

/* Copies a line's seven words to `out`. */
void pager_read(struct view *view, uint64_t line, void *out);

/* Word `index` of the lines that start at `line`. */
uint64_t pager_word(struct view *view, uint64_t line, uint64_t index);

/* The bits that have been set in every version from `oldest` to the view's. */
void pager_read_lasting(struct view *view, uint64_t line, uint64_t oldest, void *out);

/* Where a line is just now; good for nothing but a prefetch. */
const void *pager_locate(const struct view *view, uint64_t line);

/* For the writer. The words may be changed until the innermost group ends or nests another. */
void *pager_edit(struct view *view, uint64_t line);
uint64_t *pager_edit_word(struct view *view, uint64_t line, uint64_t index);

/* The same for a line whose past does not matter: it starts as zeroes. */
void *pager_fresh(struct view *view, uint64_t line);

void pager_begin(struct pager *pager);

/* Undoes every edit from `stamp` on. */
void pager_rollback(struct pager *pager, uint64_t stamp);

/* The present words of a line that the open group has edited. */
struct line *pager_edited(const struct pager *pager, uint64_t line);

/*
 * Between groups: drops some of the frames that hold nothing newer than the file, which is at
 * `version`. Start with *cursor at 0; returns whether there is more to do.
 */
bool pager_evict(struct pager *pager, uint64_t version, size_t *cursor);

/* Records a failure whose message has just been set. Returns the view's status. */
tags_status view_fail(struct view *view, tags_status status);
tags_status view_damaged(struct view *view, const char *what, uint64_t offset);

/* Refuses a call without spoiling the view, unless an earlier failure is the true cause. */
tags_status view_refuse(const struct view *view, tags_status status, const char *why);

#endif
