/* Changes to the file by someone who can put its checksums right, but has no key. */
#include "fixture.h"

/* Of a node of up to a page. */
static size_t size_of(const struct node_head *head)
{
    const struct node_wide *wide = (const void *)(head + 1);
    return sizeof *head + sizeof(struct node_seal) +
           ((head->shape & SHAPE_WIDE) != 0
                ? sizeof *wide + wide->label_size + wide->size
                : (uint8_t)(head->shape >> SHAPE_LABEL_SHIFT) + (head->shape >> SHAPE_SIZE_SHIFT));
}

static void put_checksum_right(file_image image, tags_id node, size_t size)
{
    struct node_head *head = head_in(image, node);
    head->checksum = (uint32_t)XXH3_64bits_withSeed(&head->generation, size - sizeof head->checksum,
                                                    header_in(image)->seed + node.address);
}

static file_image closed_image(void)
{
    close_store();
    left_damaged = true;
    return read_file(STORE_PATH);
}

static void assert_found_out(file_image image, tags_id source, tags_label label)
{
    write_file(STORE_PATH, image.data, image.size);
    reopen(READ_ONLY);
    tags_group *group = begin_read();
    EXPECT(TAGS_DAMAGED, tags_follow(group, source, &(tags_edge){.label = label}, 1));
    assert_said("forged");
    tags_abort(group);
    findings[0] = '\0';
    EXPECT(TAGS_DAMAGED, tags_check(store, note_finding, NULL));
    assert_non_null(strstr(findings, "forged"));
    EXPECT(TAGS_DAMAGED, tags_backup(store, COPY_PATH, 0));
    close_store();
}

TEST(test_a_change_to_any_byte_of_a_node_is_found_out)
{
    tags_id leaf;
    tags_group *group = begin();
    OK(tags_put_leaf(group, root, named("key"), 7, text("value"), &leaf));
    OK(tags_commit(group));
    file_image image = closed_image();
    uint8_t *bytes = (uint8_t *)head_in(image, leaf);
    for (size_t at = offsetof(struct node_head, generation); at < size_of(head_in(image, leaf));
         at++) {
        size_t shape = offsetof(struct node_head, shape);
        bool is_a_size = (at > shape && at < shape + 8) || at == shape + 13;
        if (!is_a_size) { /* those would take the node out of its slot */
            bytes[at] ^= at == shape ? SHAPE_NAMED : 1;
            put_checksum_right(image, leaf, size_of(head_in(image, leaf)));
            assert_found_out(image, root, named("key"));
            bytes[at] ^= at == shape ? SHAPE_NAMED : 1;
        }
    }
    free(image.data);
}

static void put_in_place_of(file_image image, tags_id victim, tags_id other)
{
    size_t size = size_of(head_in(image, other));
    memcpy(head_in(image, victim), head_in(image, other), size);
    put_checksum_right(image, victim, size);
}

TEST(test_a_node_cannot_stand_in_for_that_of_another_source_or_snode)
{
    tags_group *group = begin();
    tags_id sources[] = {new_node(group, root, "alice"), new_node(group, root, "bobby"),
                         new_snode(group, TAGS_DEFAULT_MODE), root};
    tags_id leaves[COUNT(sources)];
    for (size_t i = 0; i < COUNT(sources); i++) {
        leaves[i] = put(group, sources[i], named("balance"), noise(i, 8));
    }
    OK(tags_create_edge(group, root, named("owner"), sources[0]));
    OK(tags_commit(group));
    file_image image = closed_image();
    put_in_place_of(image, leaves[0], leaves[1]);
    assert_found_out(image, sources[0], named("balance"));
    put_in_place_of(image, leaves[2], leaves[3]);
    assert_found_out(image, sources[2], named("balance"));
    put_in_place_of(image, sources[0], sources[1]);
    assert_found_out(image, root, named("owner"));
    free(image.data);
}

TEST(test_a_link_cannot_be_pointed_elsewhere)
{
    tags_group *group = begin();
    tags_id alice = new_snode(group, TAGS_DEFAULT_MODE);
    tags_id bob = new_snode(group, TAGS_DEFAULT_MODE);
    OK(tags_create_edge(group, root, named("alice"), alice));
    OK(tags_commit(group));
    file_image image = closed_image();
    size_t dest = offset_in(image, (tags_bytes){&alice, sizeof alice});
    size_t start = dest - strlen("alice") - sizeof(struct node_seal) - sizeof(struct node_head);
    memcpy(image.data + dest, &bob, sizeof bob);
    put_checksum_right(image, (tags_id){root.address | start / GRANULE_BYTES, 0},
                       dest + sizeof bob - start);
    assert_found_out(image, root, named("alice"));
    free(image.data);
}

static void swap_bytes(uint8_t *one, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        uint8_t spare = one[i];
        one[i] = one[size + i];
        one[size + i] = spare;
    }
}

TEST(test_the_pieces_of_a_large_node_cannot_change_places)
{
    tags_group *group = begin();
    tags_id leaf = put(group, root, named("k"), noise(1, 2 * PIECE_BYTES));
    OK(tags_commit(group));
    file_image image = closed_image();
    uint8_t *tags = (uint8_t *)(seal_in(image, leaf) + 1) + strlen("k");
    uint8_t *data = tags + (size_t)2 * TAG_BYTES;
    swap_bytes(tags, TAG_BYTES);
    swap_bytes(data, PIECE_BYTES);
    put_checksum_right(image, leaf, (size_t)(data - (uint8_t *)head_in(image, leaf)));
    assert_found_out(image, root, named("k"));
    free(image.data);
}

static uint64_t salvage_image(file_image image)
{
    uint64_t losses = 0;
    tags_options options = options_for(READ_ONLY);
    write_file(STORE_PATH, image.data, image.size);
    free(image.data);
    OK(tags_salvage(STORE_PATH, &options, COPY_PATH, 0, NULL, NULL, &losses));
    left_damaged = false;
    OK(switch_to(COPY_PATH, KEYRING_PATH, DURABLE));
    return losses;
}

TEST(test_salvage_does_not_seal_a_forgery_anew)
{
    add_subject("alice", TAGS_DEFAULT_MODE);
    tags_group *group = begin();
    tags_id leaf = put(group, root, named("key"), text("value"));
    OK(tags_commit(group));
    file_image image = closed_image();
    size_t size = size_of(head_in(image, leaf));
    ((uint8_t *)head_in(image, leaf))[size - 1] ^= 1;
    put_checksum_right(image, leaf, size);
    assert_true(salvage_image(image) > 0);
    assert_subject(store, "alice");
    group = begin_read();
    assert_false(follow(group, root, named("key")).found);
    tags_abort(group);
}

TEST(test_salvage_finds_the_keys_again_when_their_table_is_lost)
{
    tags_id alice = add_subject("alice", TAGS_DEFAULT_MODE);
    file_image image = closed_image();
    uint64_t key = key_in(image, alice);
    memset(line_in(image, ROOT_KEYS), 0xff, LINE_BYTES);
    assert_int_equal(salvage_image(image), 0);
    assert_subject(store, "alice");
    close_store();
    image = read_file(COPY_PATH);
    assert_int_equal(key_in(image, alice), key);
    free(image.data);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        ENCRYPTED_CASE(test_a_change_to_any_byte_of_a_node_is_found_out),
        ENCRYPTED_CASE(test_a_node_cannot_stand_in_for_that_of_another_source_or_snode),
        ENCRYPTED_CASE(test_a_link_cannot_be_pointed_elsewhere),
        ENCRYPTED_CASE(test_the_pieces_of_a_large_node_cannot_change_places),
        ENCRYPTED_CASE(test_salvage_does_not_seal_a_forgery_anew),
        ENCRYPTED_CASE(test_salvage_finds_the_keys_again_when_their_table_is_lost),
    };
    return RUN_CASES(cases, argc, argv);
}
