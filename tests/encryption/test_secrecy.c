/* Where plaintext, keys and nonces may be, and where not. */
#include "fixture.h"

#define CLONED_NODES ((size_t)500)

static bool holds(const char *path, const void *bytes, size_t size)
{
    file_image image = read_file(path);
    bool found = memmem(image.data, image.size, bytes, size) != NULL;
    free(image.data);
    return found;
}

static void assert_nowhere(const char *word)
{
    const char *const paths[] = {STORE_PATH, KEYRING_PATH, COPY_PATH};
    for (size_t i = 0; i < COUNT(paths); i++) {
        assert_false(holds(paths[i], word, strlen(word)));
    }
}

TEST(test_no_file_holds_a_value_a_name_or_the_passphrase)
{
    tags_type secret_type;
    add_subject("alice@example.org", TAGS_DEFAULT_MODE);
    tags_group *group = begin();
    OK(tags_create_edge_type(group, "diagnosis", &secret_type));
    tags_bytes name = repeated("a-long-name", 60000);
    put(group, root, tags_named(secret_type, name.data, name.size), text("short value"));
    put(group, root, numbered(UINT64_C(0x7265626d756e2d61)), text("")); /* "a-number" */
    OK(tags_commit(group));
    OK(tags_backup(store, COPY_PATH, 0));
    const char *const words[] = {"alice@",      "diagnosis", "a-long-name",
                                 "short value", "a-number",  PASSPHRASE};
    for (size_t i = 0; i < COUNT(words); i++) {
        assert_nowhere(words[i]);
    }
    reopen(READ_ONLY);
    assert_subject(store, "alice@example.org");
    file_image image = read_file(STORE_PATH);
    assert_memory_equal(header_in(image)->secret, (uint8_t[SECRET_BYTES]){0}, SECRET_BYTES);
    free(image.data);
}

TEST(test_every_size_comes_back_whole_in_part_and_aligned)
{
    const size_t sizes[] = {0, 1, 15, 4000, 4095, 4096, 4097, 65535, 65536, 65537, 3 * MIB + 5};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        tags_bytes wanted = noise(i, sizes[i]);
        tags_bytes got;
        tags_group *group = begin();
        tags_id leaf;
        OK(tags_put_leaf(group, root, tags_named(type, "a name of odd size", i), 7, wanted, &leaf));
        OK(tags_read(group, leaf, 7, &got));
        assert_bytes(got, wanted);
        assert_int_equal((uintptr_t)got.data % 8, 0);
        for (size_t from = sizes[i]; from > 0; from /= 3) {
            OK(tags_read_part(group, leaf, 7, from, 70000, &got));
            size_t size = sizes[i] - from < 70000 ? sizes[i] - from : 70000;
            assert_bytes(got, (tags_bytes){(const char *)wanted.data + from, size});
        }
        OK(tags_commit(group));
    }
}

TEST(test_plaintext_lasts_until_it_is_released_and_is_then_wiped)
{
    static const char blank[5];
    commit_leaf(numbered(1), text("first"));
    commit_leaf(numbered(2), noise(1, 300 * KIB));
    tags_group *group = begin();
    tags_bytes outer = follow(group, root, numbered(1)).bytes;
    tags_group *nested = begin_nested(group);
    for (int i = 0; i < 20; i++) {
        follow(nested, root, numbered(2));
    }
    tags_release(nested);
    tags_bytes inner = follow(nested, root, numbered(1)).bytes;
    assert_true((const char *)inner.data - (const char *)outer.data < 64);
    tags_release(nested);
    assert_memory_equal(inner.data, blank, sizeof blank);
    OK(tags_commit(nested));
    assert_bytes(outer, text("first"));
    OK(tags_commit(group));
    assert_memory_equal(outer.data, blank, sizeof blank);
}

static int by_nonce(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct nonce));
}

static void write_and_list_nonces(const char *path, struct nonce *nonces)
{
    tags_id leaves[CLONED_NODES];
    OK(switch_to(path, NULL, RELAXED));
    tags_group *group = begin();
    for (size_t i = 0; i < CLONED_NODES; i++) {
        leaves[i] = put(group, root, numbered(i), text("the same in both"));
    }
    OK(tags_commit(group));
    file_image image = read_file(path);
    for (size_t i = 0; i < CLONED_NODES; i++) {
        nonces[i] = seal_in(image, leaves[i])->nonce;
    }
    free(image.data);
}

TEST(test_a_clone_and_its_original_repeat_no_nonce)
{
    struct nonce nonces[3 * CLONED_NODES];
    write_and_list_nonces(STORE_PATH, nonces);
    close_store();
    copy_file(STORE_PATH, COPY_PATH);
    copy_file(KEYRING_PATH, COPY_PATH ".keys");
    write_and_list_nonces(STORE_PATH, nonces + CLONED_NODES);
    write_and_list_nonces(COPY_PATH, nonces + 2 * CLONED_NODES);
    qsort(nonces, COUNT(nonces), sizeof *nonces, by_nonce);
    for (size_t i = 1; i < COUNT(nonces); i++) {
        assert_memory_not_equal(&nonces[i - 1], &nonces[i], sizeof *nonces);
    }
}

TEST(test_each_piece_of_a_large_node_uses_up_a_nonce)
{
    tags_group *group = begin();
    tags_id large = put(group, root, numbered(1), noise(1, 3 * PIECE_BYTES));
    tags_id next = put(group, root, numbered(2), text("next"));
    OK(tags_commit(group));
    file_image image = read_file(STORE_PATH);
    assert_int_equal(seal_in(image, next)->nonce.words[0] - seal_in(image, large)->nonce.words[0],
                     4);
    free(image.data);
}

/* Whether the kernel would put the byte at this address in a core dump. */
static bool is_dumped(const void *address)
{
    char line[512];
    bool inside = false;
    FILE *maps = fopen("/proc/self/smaps", "re");
    assert_non_null(maps);
    while (fgets(line, sizeof line, maps) != NULL &&
           !(inside && strncmp(line, "VmFlags:", 8) == 0)) {
        char *rest = NULL;
        uintptr_t start = strtoull(line, &rest, 16);
        if (*rest == '-') {
            inside =
                start <= (uintptr_t)address && (uintptr_t)address < strtoull(rest + 1, NULL, 16);
        }
    }
    fclose(maps);
    assert_true(inside);
    return strstr(line, " dd") == NULL;
}

TEST(test_plaintext_is_left_out_of_core_dumps)
{
    commit_leaf(named("small"), text("value"));
    commit_leaf(named("large"), noise(1, 3 * MIB));
    tags_group *group = begin_read();
    assert_true(is_dumped(&group));
    assert_false(is_dumped(follow(group, root, named("small")).bytes.data));
    assert_false(is_dumped(follow(group, root, named("large")).bytes.data));
    tags_abort(group);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        ENCRYPTED_CASE(test_no_file_holds_a_value_a_name_or_the_passphrase),
        ENCRYPTED_CASE(test_every_size_comes_back_whole_in_part_and_aligned),
        ENCRYPTED_CASE(test_plaintext_lasts_until_it_is_released_and_is_then_wiped),
        ENCRYPTED_CASE(test_a_clone_and_its_original_repeat_no_nonce),
        ENCRYPTED_CASE(test_each_piece_of_a_large_node_uses_up_a_nonce),
        ENCRYPTED_CASE(test_plaintext_is_left_out_of_core_dumps),
    };
    return RUN_CASES(cases, argc, argv);
}
