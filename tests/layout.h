/* Finds and seals the structures in the image of a small store, whose arrays have one page each. */
#ifndef TESTS_LAYOUT_H
#define TESTS_LAYOUT_H

#include "support.h"

#undef KIB
#undef MIB
#include "base/format.h"

#include <xxhash.h>

static inline struct header *header_in(file_image image)
{
    return (void *)image.data;
}

static inline void *line_in(file_image image, uint64_t line)
{
    assert_true(line < image.size / LINE_BYTES);
    return image.data + line * LINE_BYTES;
}

static inline uint64_t seal_of(file_image image, uint64_t line)
{
    return XXH3_64bits_withSeed(line_in(image, line), LINE_WORDS * sizeof(uint64_t),
                                header_in(image)->seed + line);
}

static inline bool is_sealed(file_image image, uint64_t line)
{
    return ((struct line *)line_in(image, line))->seal == seal_of(image, line);
}

static inline uint64_t array_in(uint64_t array, uint64_t index)
{
    assert_true(array % 4 == 0 && index < PAGE_LINES);
    return array / 4 + index;
}

static inline uint64_t registered(file_image image, enum root_line registry, uint64_t number)
{
    return array_in(((struct registry_root *)line_in(image, registry))->array, number - 1);
}

static inline uint64_t chunk_in(file_image image, uint64_t number)
{
    return array_in(((struct heap_root *)line_in(image, ROOT_HEAP))->chunk_array, number);
}

static inline size_t offset_in(file_image image, tags_bytes bytes)
{
    const uint8_t *found = memmem(image.data, image.size, bytes.data, bytes.size);
    assert_non_null(found);
    return (size_t)(found - image.data);
}

#endif
