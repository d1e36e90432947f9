#include "keys.h"

tags_status try_commit(uint64_t first, uint64_t count, size_t size)
{
    tags_group *group;
    tags_status status = tags_begin(store, &group);
    if (status != TAGS_OK) {
        return status;
    }
    for (uint64_t key = first; key < first + count && status == TAGS_OK; key++) {
        status = tags_put_leaf(group, root, numbered(key), 0, noise(key, size), NULL);
    }
    if (status != TAGS_OK) {
        tags_abort(group);
        return status;
    }
    return tags_commit(group);
}

uint64_t check_keys(size_t size)
{
    tags_group *group = begin_read();
    uint64_t count = info_of(group, root).edges;
    for (uint64_t key = 0; key < count; key++) {
        assert_leaf(group, root, numbered(key), noise(key, size));
    }
    tags_abort(group);
    return count;
}

uint64_t fill_until_full(uint64_t count, size_t size)
{
    for (uint64_t batch = 256; batch > 0; batch /= 4) {
        tags_status status;
        while ((status = try_commit(count, batch, size)) == TAGS_OK) {
            count += batch;
        }
        assert_said("No space left");
        EXPECT(TAGS_FULL, status);
    }
    assert_int_equal(check_keys(size), count);
    return count;
}

void delete_keys(uint64_t first, uint64_t end, uint64_t batch)
{
    for (uint64_t key = first; key < end;) {
        tags_group *group = begin();
        for (uint64_t i = 0; i < batch && key < end; i++, key++) {
            OK(tags_delete_edge(group, root, numbered(key)));
        }
        OK(tags_commit(group));
    }
}
