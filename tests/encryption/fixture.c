#include "fixture.h"

#define LARGE_BYTES (150 * KIB)

int set_up_encrypted(void **state)
{
    passphrase = PASSPHRASE;
    return set_up(state);
}

void copy_file(const char *from, const char *to)
{
    file_image image = read_file(from);
    write_file(to, image.data, image.size);
    free(image.data);
}

tags_status switch_to(const char *path, const char *keyring, enum open_mode mode)
{
    close_store();
    tags_options options = options_for(mode);
    options.keyring = keyring;
    return tags_open(path, &options, &store);
}

tags_id add_subject(const char *name, unsigned mode)
{
    tags_group *group = begin();
    tags_id subject = new_snode(group, mode);
    OK(tags_create_edge(group, root, named(name), subject));
    put(group, subject, named(name), text(name));
    put(group, subject, numbered(0), repeated(name, LARGE_BYTES));
    OK(tags_create_edge(group, subject, numbered(1), new_node(group, subject, name)));
    OK(tags_create_edge(group, subject, numbered(2), root));
    OK(tags_commit(group));
    return subject;
}

static tags_id find_subject(tags_group *group, const char *name)
{
    tags_id subject;
    OK(tags_get_dest(group, root, named(name), &subject));
    return subject;
}

void assert_subject(tags_store *in, const char *name)
{
    tags_group *group;
    OK(tags_begin_read(in, &group));
    tags_id subject = find_subject(group, name);
    assert_false(info_of(group, subject).erased);
    assert_leaf(group, subject, named(name), text(name));
    assert_leaf(group, subject, numbered(0), repeated(name, LARGE_BYTES));
    assert_leaf(group, subject, numbered(1), text(name));
    tags_abort(group);
}

void assert_erased(tags_store *in, const char *name)
{
    tags_group *group;
    OK(tags_begin_read(in, &group));
    tags_id subject = find_subject(group, name);
    tags_edge edge = {.label = named(name)};
    tags_id node;
    size_t count = 0;
    assert_true(info_of(group, subject).erased);
    EXPECT(TAGS_ERASED, tags_follow(group, subject, &edge, 1));
    EXPECT(TAGS_ERASED, tags_list_edges(group, subject, &(tags_cursor){0}, true, &edge, 1, &count));
    EXPECT(TAGS_ERASED, tags_list_nodes(group, subject, &(tags_cursor){0}, &node, 1, &count));
    OK(tags_follow_each(group, &subject, &edge, 1));
    assert_false(edge.found);
    tags_abort(group);
}

void drop_subject(const char *name)
{
    tags_group *group = begin();
    tags_id subject = find_subject(group, name);
    OK(tags_delete_edge(group, root, named(name)));
    OK(tags_drop_snode(group, subject));
    OK(tags_commit(group));
}

uint64_t key_in(file_image image, tags_id snode)
{
    uint64_t number = snode.address >> GRANULE_BITS;
    const struct keys_root *keys = line_in(image, ROOT_KEYS);
    const uint64_t *words = line_in(image, array_in(keys->by_snode, number / LINE_WORDS));
    return words[number % LINE_WORDS];
}

struct key_slot *slot_in(file_image keyring, uint64_t key, unsigned side)
{
    uint32_t slot = (uint32_t)key;
    uint64_t page = (slot / PAGE_SLOTS + UINT64_C(1)) * KEYRING_SIDES + side;
    struct key_slot *found =
        (struct key_slot *)(keyring.data + page * PAGE_BYTES) + slot % PAGE_SLOTS;
    assert_true((uint8_t *)(found + 1) <= keyring.data + keyring.size);
    return found;
}

struct node_head *head_in(file_image image, tags_id node)
{
    return (void *)(image.data + (node.address & GRANULE_MASK) * GRANULE_BYTES);
}

struct node_seal *seal_in(file_image image, tags_id node)
{
    struct node_head *head = head_in(image, node);
    size_t more = (head->shape & SHAPE_WIDE) != 0 ? sizeof(struct node_wide) : 0;
    return (void *)((uint8_t *)(head + 1) + more);
}
