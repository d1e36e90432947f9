#include "commit/keys.h"

#include "base/bits.h"
#include "base/error.h"
#include "crypto/secret.h"
#include "crypto/wrap.h"
#include "heap/array.h"

#include <errno.h>
#include <stdlib.h>

#define MOST_MOVED 4096 /* in shortening the queue, whose record must fit on a full disk */

static struct keys_root root_of(struct view *view)
{
    struct keys_root root;
    pager_read(view, ROOT_KEYS, &root);
    if (root.lines > device_size(view->pager->device) / LINE_BYTES ||
        root.queued - root.dequeued > root.lines * LINE_WORDS) {
        view_damaged(view, "table of keys", ROOT_KEYS * LINE_BYTES);
        return (struct keys_root){0};
    }
    return root;
}

uint64_t keys_of(struct view *view, uint32_t snode)
{
    struct keys_root root = root_of(view);
    return snode < root.lines * LINE_WORDS ? array_word(view, root.by_snode, snode) : 0;
}

static void make_room(struct heap *heap, uint64_t words)
{
    struct view *view = &heap->view;
    struct keys_root *root = pager_edit(view, ROOT_KEYS);
    while (root->lines * LINE_WORDS < words && heap_reserve_lines(heap, 2 * (MAX_HEIGHT + 1))) {
        array_extend(view, &root->by_snode, root->lines);
        array_extend(view, &root->queue, root->lines);
        root->lines += PAGE_LINES;
    }
}

static uint64_t count_of_snodes(struct view *view)
{
    return pager_word(view, ROOT_SNODES, WORD_OF(struct registry_root, count));
}

void keys_assign(struct heap *heap, uint32_t snode, uint64_t key)
{
    struct view *view = &heap->view;
    struct keys_root before = root_of(view);
    make_room(heap, max_u64(snode + UINT64_C(1),
                            count_of_snodes(view) + before.queued - before.dequeued));
    struct keys_root *root = pager_edit(view, ROOT_KEYS);
    if (view->status == TAGS_OK) {
        *array_edit_word(view, root->by_snode, snode) = key;
        root->newest = slot_of_key(key) >= slot_of_key(root->newest) ? key : root->newest;
    }
}

static void enqueue(struct view *view, uint64_t key)
{
    struct keys_root *root = pager_edit(view, ROOT_KEYS);
    if (root->queued - root->dequeued >= root->lines * LINE_WORDS) {
        view_damaged(view, "table of keys", ROOT_KEYS * LINE_BYTES);
        return;
    }
    *array_edit_word(view, root->queue, root->queued++ - root->dequeued) = key;
    root->tally += key;
}

void keys_retire(struct view *view, uint32_t snode, bool doom)
{
    uint64_t key = keys_of(view, snode);
    if (key != 0) {
        *array_edit_word(view, root_of(view).by_snode, snode) = 0;
    }
    if (key != 0 && doom) {
        enqueue(view, key);
    }
}

/* ---- Tallies ---- */

bool keys_are_stale(struct view *view, const struct keyring *ring)
{
    struct keys_root root = root_of(view);
    uint64_t wanted = ring->tally;
    for (uint64_t left = root.queued - root.dequeued; left > 0 && root.tally != wanted; left--) {
        root.tally -= array_word(view, root.queue, left - 1);
    }
    return root.tally != wanted;
}

void keys_note_fresh(struct view *view, const struct keyring *ring)
{
    if (!keys_are_stale(view, ring)) {
        return;
    }
    struct keys_root root = root_of(view);
    uint64_t tally = ring->tally;
    for (uint64_t i = 0; i < root.queued - root.dequeued; i++) {
        tally += array_word(view, root.queue, i);
    }
    ((struct keys_root *)pager_edit(view, ROOT_KEYS))->tally = tally;
}

void keys_copy_queue(struct view *source, struct heap *copy)
{
    struct keys_root old = root_of(source);
    make_room(copy, count_of_snodes(&copy->view) + old.queued - old.dequeued);
    for (uint64_t i = 0; i < old.queued - old.dequeued && copy->view.status == TAGS_OK; i++) {
        enqueue(&copy->view, array_word(source, old.queue, i));
    }
    struct keys_root *root = pager_edit(&copy->view, ROOT_KEYS);
    root->tally = old.tally;
    if (source->status != TAGS_OK) {
        root->dequeued = root->queued;
        view_fail(&copy->view, secret_random(&root->tally, sizeof root->tally));
    }
}

/* ---- Destruction ---- */

static tags_status gather(struct reaper *reaper, struct view *view, uint64_t latest)
{
    struct keys_root root = root_of(view);
    uint64_t first = clamp_u64(reaper->destroyed, root.dequeued, root.queued);
    reaper->held_back = root.queued < latest;
    if (first == root.queued) {
        return view->status;
    }
    uint64_t *ids = realloc(reaper->ids, (root.queued - first) * sizeof *ids);
    if (ids == NULL) {
        return fail_system(ENOMEM, view->pager->device->path, "destroy keys");
    }
    reaper->ids = ids;
    for (uint64_t at = first; at < root.queued; at++) {
        ids[reaper->count++] = array_word(view, root.queue, at - root.dequeued);
    }
    reaper->end = root.queued;
    reaper->tally = root.tally;
    if (keys_are_stale(view, reaper->ring)) { /* and must stay so */
        TRY(secret_random(&reaper->tally, sizeof reaper->tally));
    }
    return view->status;
}

tags_status reaper_gather(struct reaper *reaper, struct flusher *flusher)
{
    struct pager *pager = flusher->pager;
    reaper->count = 0;
    if (reaper->ring == NULL) {
        return TAGS_OK;
    }
    struct view oldest = {.pager = pager, .version = undo_pin(&pager->undo, &pager->readers)};
    struct view latest = {.pager = pager, .version = flusher_appended(flusher).version};
    tags_status status = gather(reaper, &oldest, root_of(&latest).queued);
    undo_unpin(&pager->undo);
    return status != TAGS_OK ? status : latest.status;
}

tags_status reaper_destroy(struct reaper *reaper)
{
    if (reaper->count > 0) {
        TRY(keyring_destroy(reaper->ring, reaper->ids, reaper->count, reaper->tally));
        reaper->destroyed = reaper->end;
    }
    return TAGS_OK;
}

void reaper_shorten_queue(const struct reaper *reaper, struct view *view)
{
    uint64_t destroyed = reaper->destroyed;
    struct keys_root root = destroyed == 0 ? (struct keys_root){0} : root_of(view);
    if (destroyed <= root.dequeued || root.queued - destroyed > MOST_MOVED) {
        return;
    }
    for (uint64_t at = destroyed; at < root.queued; at++) {
        uint64_t key = array_word(view, root.queue, at - root.dequeued);
        *array_edit_word(view, root.queue, at - destroyed) = key;
    }
    ((struct keys_root *)pager_edit(view, ROOT_KEYS))->dequeued = destroyed;
}
