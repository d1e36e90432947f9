#include "pager/pager.h"

#include "base/bits.h"
#include "base/checksum.h"
#include "base/error.h"
#include "base/inline.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define EVICT_STEP 128

/* Frames this large keep their table small enough to stay in the cache. */
#define FRAME_BYTES SCRATCH_BLOCK_BYTES
#define FRAME_LINES (FRAME_BYTES / LINE_BYTES)

/*
 * A reader copies a line while the writer may be changing it, and throws the copy away if so.
 * ThreadSanitizer cannot know that, and is kept from seeing that one copy.
 */
#if defined(TAGS_THREAD_SANITIZER)
void AnnotateIgnoreReadsBegin(const char *file, int line);
void AnnotateIgnoreReadsEnd(const char *file, int line);
#define BEGIN_RACY_READ() AnnotateIgnoreReadsBegin(__FILE__, __LINE__)
#define END_RACY_READ() AnnotateIgnoreReadsEnd(__FILE__, __LINE__)
#else
#define BEGIN_RACY_READ() ((void)0)
#define END_RACY_READ() ((void)0)
#endif

tags_status view_fail(struct view *view, tags_status status)
{
    if (view->status == TAGS_OK) {
        view->status = status;
    }
    return view->status;
}

tags_status view_damaged(struct view *view, const char *what, uint64_t offset)
{
    if (view->status == TAGS_OK) {
        view->status = fail_damaged(view->pager->device->path, what, offset);
    }
    return view->status;
}

tags_status view_refuse(const struct view *view, tags_status status, const char *why)
{
    return view->status != TAGS_OK ? view->status : fail_plainly(status, why);
}

static size_t frame_table_size(const struct device *device)
{
    return divide_up(device->map_size, FRAME_BYTES) * sizeof(frame_pointer);
}

tags_status pager_init(struct pager *pager, struct device *device, uint64_t seed)
{
    pager->device = device;
    pager->seed = seed;
    pager->readers.published = STAMP_FIRST;
    scratch_init(&pager->scratch, device->directory);
    if (!device->writable) {
        return TAGS_OK;
    }
    void *frames = mmap(NULL, frame_table_size(device), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    pager->frames = frames == MAP_FAILED ? NULL : frames;
    if (pager->frames == NULL || !undo_init(&pager->undo, &pager->scratch)) {
        return fail_system(ENOMEM, device->path, "open");
    }
    return TAGS_OK;
}

void pager_destroy(struct pager *pager)
{
    if (pager->device == NULL) {
        return;
    }
    if (pager->frames != NULL) {
        munmap(pager->frames, frame_table_size(pager->device));
    }
    free(pager->uses);
    undo_destroy(&pager->undo);
    scratch_destroy(&pager->scratch);
}

/* ---- Reading ---- */

static inline bool in_bounds(const struct pager *pager, uint64_t line)
{
    return line >= ROOT_HEAP && line < device_size(pager->device) / LINE_BYTES;
}

static inline struct line *frame_of(const struct pager *pager, uint64_t line)
{
    if (pager->frames == NULL) {
        return NULL;
    }
    return atomic_load_explicit(&pager->frames[line / FRAME_LINES], memory_order_acquire);
}

static inline const struct line *in_file(const struct pager *pager, uint64_t line)
{
    return (const struct line *)(const void *)pager->device->map + line;
}

/* Returns the seal as it was after the words had been copied. */
static ALWAYS_INLINE uint64_t copy_words(const struct line *line, uint64_t first, uint64_t count,
                                         void *out)
{
    BEGIN_RACY_READ();
    memcpy(out, &line->words[first], count * sizeof(uint64_t));
    atomic_thread_fence(memory_order_acquire);
    uint64_t seal = __atomic_load_n(&line->seal, __ATOMIC_ACQUIRE);
    END_RACY_READ();
    return seal;
}

static inline uint64_t copy_line(const struct line *line, uint64_t *words)
{
    return copy_words(line, 0, LINE_WORDS, words);
}

/* Copies the line as of the view's version, and returns the stamp that goes with the copy. */
static NEVER_INLINE uint64_t read_line(struct view *view, uint64_t line, uint64_t *words)
{
    const struct pager *pager = view->pager;
    uint64_t stamp = STAMP_UNREADABLE;
    if (in_bounds(pager, line)) {
        const struct line *frame;
        do { /* again if the block gained or lost its frame meanwhile */
            frame = frame_of(pager, line);
            stamp = copy_line(frame ? &frame[line % FRAME_LINES] : in_file(pager, line), words);
        } while (frame != frame_of(pager, line));
        if (frame == NULL) {
            bool sound = stamp == line_checksum(words, line, pager->seed);
            stamp = sound ? STAMP_FILE : STAMP_UNREADABLE;
        }
    }
    while (stamp >= view->version) {
        stamp = copy_line(undo_image(&pager->undo, stamp), words);
    }
    if (stamp == STAMP_UNREADABLE) {
        view_damaged(view, "index line", line * LINE_BYTES);
        memset(words, 0, LINE_WORDS * sizeof *words);
    }
    return stamp;
}

/* The common case of read_line, small enough to inline: part of a frame that is old enough. */
static ALWAYS_INLINE bool read_from_frame(const struct view *view, uint64_t line, uint64_t first,
                                          uint64_t count, void *out)
{
    const struct line *frame = in_bounds(view->pager, line) ? frame_of(view->pager, line) : NULL;
    if (frame == NULL) {
        return false;
    }
    uint64_t stamp = copy_words(&frame[line % FRAME_LINES], first, count, out);
    return stamp != STAMP_UNREADABLE && stamp < view->version &&
           frame == frame_of(view->pager, line);
}

ALWAYS_INLINE void pager_read(struct view *view, uint64_t line, void *out)
{
    if (!read_from_frame(view, line, 0, LINE_WORDS, out)) {
        read_line(view, line, out);
    }
}

static NEVER_INLINE uint64_t read_word(struct view *view, uint64_t line, uint64_t index)
{
    uint64_t words[LINE_WORDS];
    read_line(view, line, words);
    return words[index];
}

ALWAYS_INLINE uint64_t pager_word(struct view *view, uint64_t line, uint64_t index)
{
    uint64_t word = 0;
    line += index / LINE_WORDS;
    index %= LINE_WORDS;
    return read_from_frame(view, line, index, 1, &word) ? word : read_word(view, line, index);
}

void pager_read_lasting(struct view *view, uint64_t line, uint64_t oldest, void *out)
{
    uint64_t *lasting = out;
    for (uint64_t stamp = read_line(view, line, lasting); stamp >= oldest;) {
        uint64_t older[LINE_WORDS];
        stamp = copy_line(undo_image(&view->pager->undo, stamp), older);
        for (unsigned i = 0; i < LINE_WORDS; i++) {
            lasting[i] &= older[i];
        }
    }
}

const void *pager_locate(const struct view *view, uint64_t line)
{
    if (!in_bounds(view->pager, line)) {
        return view->pager;
    }
    const struct line *frame = frame_of(view->pager, line);
    return frame ? &frame[line % FRAME_LINES] : in_file(view->pager, line);
}

/* ---- Frames ---- */

static bool add_frame(struct pager *pager)
{
    size_t count = pager->frame_count + 1;
    struct frame_use *uses = realloc(pager->uses, bit(order_of(count)) * sizeof *uses);
    if (uses == NULL) {
        return false;
    }
    pager->uses = uses;
    struct line *frame = scratch_take(&pager->scratch);
    if (frame != NULL) {
        uses[pager->frame_count++].frame = frame;
    }
    return frame != NULL;
}

/*
 * A reader may still be copying from this frame's last life. If that was another block, it will
 * see the table change. If it was this one, we store the very words that it is copying.
 */
static struct line *load_frame(struct pager *pager, uint64_t block)
{
    static const struct line unreadable = {.seal = STAMP_UNREADABLE};
    if (pager->framed_count == pager->frame_count && !add_frame(pager)) {
        return NULL;
    }
    if (device_outgrows_memory(pager->device)) {
        device_read_ahead(pager->device, block * FRAME_BYTES, FRAME_BYTES);
    }
    struct frame_use *use = &pager->uses[pager->framed_count++];
    use->block = block;
    for (uint64_t i = 0; i < FRAME_LINES; i++) {
        uint64_t line = block * FRAME_LINES + i;
        const struct line *source = line < ROOT_HEAP ? &unreadable : in_file(pager, line);
        bool sound =
            source->seal != 0 && source->seal == line_checksum(source->words, line, pager->seed);
        memcpy(use->frame[i].words, sound ? source->words : unreadable.words, sizeof source->words);
        use->frame[i].seal = sound ? STAMP_FILE : STAMP_UNREADABLE;
    }
    atomic_store_explicit(&pager->frames[block], use->frame, memory_order_release);
    return use->frame;
}

static bool changed_since(const struct line *frame, uint64_t version)
{
    for (uint64_t i = 0; i < FRAME_LINES; i++) {
        if (frame[i].seal >= version) {
            return true;
        }
    }
    return false;
}

bool pager_evict(struct pager *pager, uint64_t version, size_t *cursor)
{
    version = min_u64(version, pager->undo.floor);
    for (unsigned step = 0; step < EVICT_STEP && *cursor < pager->framed_count; step++) {
        struct frame_use use = pager->uses[*cursor];
        if (changed_since(use.frame, version)) {
            ++*cursor;
            continue;
        }
        atomic_store(&pager->frames[use.block], NULL);
        pager->uses[*cursor] = pager->uses[--pager->framed_count];
        pager->uses[pager->framed_count] = use;
    }
    return *cursor < pager->framed_count;
}

/* ---- Editing ---- */

void pager_begin(struct pager *pager)
{
    struct undo *undo = &pager->undo;
    pager->group_start = undo->head;
    pager->savepoint = undo->head;
    if (undo->head - undo->floor > UNDO_BLOCK_ENTRIES) {
        undo_trim(undo, &pager->readers);
    }
}

static struct line *sink(struct pager *pager)
{
    pager->sink = (struct line){0};
    return &pager->sink;
}

static NEVER_INLINE struct line *first_edit(struct view *view, uint64_t line, uint64_t flag)
{
    struct pager *pager = view->pager;
    struct undo *undo = &pager->undo;
    if (view->status != TAGS_OK || !in_bounds(pager, line) ||
        !in_bounds(pager, line | (FRAME_LINES - 1))) {
        view_damaged(view, "index line", line * LINE_BYTES);
        return sink(pager);
    }
    struct line *frame = frame_of(pager, line);
    if (frame == NULL) {
        frame = load_frame(pager, line / FRAME_LINES);
    }
    if (frame == NULL || (undo->head >= undo->room && !undo_extend(undo))) {
        view_fail(view, fail_system(ENOMEM, pager->device->path, "record a change"));
        return sink(pager);
    }
    struct line *target = &frame[line % FRAME_LINES];
    if (target->seal == STAMP_UNREADABLE && flag != DELTA_FRESH) {
        view_damaged(view, "index line", line * LINE_BYTES);
        return sink(pager);
    }
    /* A line that has never been written may lie in a hole, and a checkpoint must not fail. */
    if (target->seal == STAMP_UNREADABLE &&
        view_fail(view, device_fill(pager->device, line * LINE_BYTES, LINE_BYTES)) != TAGS_OK) {
        return sink(pager);
    }
    uint64_t stamp = undo->head++;
    struct line *image = undo_image(undo, stamp);
    *image = *target;
    *undo_target(undo, stamp) = line << DELTA_LINE_SHIFT | flag;
    if (undo->unseen.end != 0 && image->seal < pager->group_start) {
        undo_shorten(undo, image);
    }
    __atomic_store_n(&target->seal, stamp, __ATOMIC_RELEASE);
    atomic_thread_fence(memory_order_release); /* the stamp before the words */
    return target;
}

static ALWAYS_INLINE struct line *edit(struct view *view, uint64_t line, uint64_t flag)
{
    const struct pager *pager = view->pager;
    struct line *frame = in_bounds(pager, line) ? frame_of(pager, line) : NULL;
    if (frame != NULL && frame[line % FRAME_LINES].seal >= pager->savepoint) {
        return &frame[line % FRAME_LINES];
    }
    return first_edit(view, line, flag);
}

ALWAYS_INLINE void *pager_edit(struct view *view, uint64_t line)
{
    return edit(view, line, 0)->words;
}

uint64_t *pager_edit_word(struct view *view, uint64_t line, uint64_t index)
{
    return &edit(view, line + index / LINE_WORDS, 0)->words[index % LINE_WORDS];
}

void *pager_fresh(struct view *view, uint64_t line)
{
    struct line *target = edit(view, line, DELTA_FRESH);
    return memset(target->words, 0, sizeof target->words);
}

void pager_rollback(struct pager *pager, uint64_t stamp)
{
    for (uint64_t entry = pager->undo.head; entry-- > stamp;) {
        uint64_t line = *undo_target(&pager->undo, entry) >> DELTA_LINE_SHIFT;
        struct line *target = pager_edited(pager, line);
        memcpy(target->words, undo_image(&pager->undo, entry)->words, sizeof target->words);
    }
}

struct line *pager_edited(const struct pager *pager, uint64_t line)
{
    struct line *frame =
        atomic_load_explicit(&pager->frames[line / FRAME_LINES], memory_order_relaxed);
    return &frame[line % FRAME_LINES];
}
