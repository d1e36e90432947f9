#include "heap/chunks.h"

#include "base/bits.h"
#include "heap/array.h"

uint64_t chunks_count(struct view *view)
{
    return pager_word(view, ROOT_HEAP, WORD_OF(struct heap_root, chunks));
}

uint64_t chunk_line(struct view *view, uint64_t number)
{
    uint64_t array = pager_word(view, ROOT_HEAP, WORD_OF(struct heap_root, chunk_array));
    return number < chunks_count(view) ? array_line(view, array, number) : 0;
}

struct chunk chunk_read(struct view *view, uint64_t number)
{
    struct chunk chunk;
    pager_read(view, chunk_line(view, number), &chunk);
    return chunk;
}

struct chunk *chunk_edit(struct view *view, uint64_t number)
{
    return pager_edit(view, chunk_line(view, number));
}

/* Reads line `index` of a level, and returns its number. */
static uint64_t read_level(struct view *view, unsigned level, uint64_t index, uint64_t *words)
{
    uint64_t line = array_line(view, pager_word(view, ROOT_SUMMARY, level), index);
    pager_read(view, line, words);
    return line;
}

unsigned levels_for(uint64_t chunks)
{
    unsigned levels = 1;
    for (uint64_t reach = LINE_WORDS; reach < chunks && levels < SUMMARY_LEVELS; levels++) {
        reach *= LINE_WORDS;
    }
    return levels;
}

void chunks_extend(struct view *view, uint64_t count)
{
    struct heap_root *root = pager_edit(view, ROOT_HEAP);
    for (; root->chunks < count && view->status == TAGS_OK; root->chunks++) {
        array_extend(view, &root->chunk_array, root->chunks);
        uint64_t index = root->chunks;
        unsigned levels = levels_for(root->chunks + 1);
        for (unsigned level = 0; level < levels; level++) {
            index /= LINE_WORDS;
            uint64_t line = array_extend(view, pager_edit_word(view, ROOT_SUMMARY, level), index);
            if (level == levels_for(root->chunks)) {
                uint64_t old_top[LINE_WORDS];
                read_level(view, level - 1, 0, old_top);
                *pager_edit_word(view, line, 0) = union_of(old_top);
            }
        }
    }
}

static void change_hints(struct view *view, uint64_t index, uint64_t set, uint64_t clear)
{
    unsigned levels = levels_for(chunks_count(view));
    for (unsigned level = 0; level < levels; level++, index /= LINE_WORDS) {
        uint64_t words[LINE_WORDS];
        uint64_t line = read_level(view, level, index / LINE_WORDS, words);
        uint64_t *word = &words[index % LINE_WORDS];
        uint64_t changed = (*word | set) & ~clear;
        if (changed == *word) {
            return;
        }
        *word = changed;
        *pager_edit_word(view, line, index % LINE_WORDS) = changed;
        clear &= ~union_of(words);
    }
}

void chunk_hint(struct view *view, uint64_t number, uint64_t hints)
{
    change_hints(view, number, hints, 0);
}

void chunk_unhint(struct view *view, uint64_t number, uint64_t hints)
{
    change_hints(view, number, 0, hints);
}

void chunks_truncate(struct view *view, uint64_t count)
{
    uint64_t old_count = chunks_count(view);
    for (uint64_t number = count; number < old_count; number++) {
        chunk_unhint(view, number, UINT64_MAX);
        *chunk_edit(view, number) = (struct chunk){0};
    }
    for (unsigned level = levels_for(count); level < levels_for(old_count); level++) {
        *array_edit_word(view, pager_word(view, ROOT_SUMMARY, level), 0) = 0;
    }
    ((struct heap_root *)pager_edit(view, ROOT_HEAP))->chunks = count;
}

/* Moves *index to the next word of its line that has a hint, if there is one. */
static bool scan_line(struct view *view, unsigned level, uint64_t hints, uint64_t *index)
{
    uint64_t words[LINE_WORDS];
    read_level(view, level, *index / LINE_WORDS, words);
    for (uint64_t i = *index % LINE_WORDS; i < LINE_WORDS; i++) {
        if ((words[i] & hints) != 0) {
            *index += i - *index % LINE_WORDS;
            return true;
        }
    }
    return false;
}

uint64_t chunks_find(struct view *view, uint64_t hints, uint64_t from)
{
    uint64_t index = from;
    uint64_t count = chunks_count(view);
    for (unsigned level = 0; index < count && view->status == TAGS_OK; level++) {
        if (scan_line(view, level, hints, &index)) {
            while (level-- > 0) {
                index *= LINE_WORDS;
                if (!scan_line(view, level, hints, &index)) {
                    view_damaged(view, "summary of the space", ROOT_SUMMARY * LINE_BYTES);
                    return NO_CHUNK;
                }
            }
            return index;
        }
        index = index / LINE_WORDS + 1;
        count = divide_up(count, LINE_WORDS);
    }
    return NO_CHUNK;
}

uint64_t chunks_find_around(struct view *view, uint64_t hints, uint64_t from)
{
    uint64_t number = chunks_find(view, hints, from);
    return number == NO_CHUNK && from != 0 ? chunks_find(view, hints, 0) : number;
}
