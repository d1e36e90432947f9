#include "tenants.h"

#include <unistd.h>

tagkv *owner;

void close_owner(void)
{
    OK(tagkv_close(owner));
    owner = NULL;
}

void reopen_owner(enum open_mode mode)
{
    close_owner();
    tags_options options = options_for(mode);
    options.create = mode != READ_ONLY;
    OK(tagkv_open(STORE_PATH, &options, &owner));
}

int set_up_owner(void **state)
{
    int failed = set_up(state);
    close_store();
    assert_int_equal(unlink(STORE_PATH), 0);
    owner = NULL;
    reopen_owner(RELAXED);
    return failed;
}

int tear_down_owner(void **state)
{
    if (owner != NULL) {
        OK(tagkv_check(owner, print_finding, NULL));
    }
    close_owner();
    return tear_down(state);
}

tagkv *new_tenant(const char *name, const tagkv_settings *settings)
{
    tagkv *ns = NULL;
    OK(tagkv_create_namespace(owner, text(name), settings));
    OK(tagkv_open_namespace(owner, text(name), &ns));
    return ns;
}

tagkv_stats stats_of(tagkv *db)
{
    tagkv_stats stats;
    OK(tagkv_get_stats(db, &stats));
    return stats;
}

void assert_value(tagkv *db, const char *key, const char *wanted)
{
    void *value = NULL;
    size_t size = 0;
    EXPECT(wanted != NULL ? TAGS_OK : TAGS_NOT_FOUND, tagkv_get(db, text(key), &value, &size));
    if (wanted != NULL) {
        assert_bytes((tags_bytes){value, size}, text(wanted));
    }
    free(value);
}

tags_status fill_tenant(tagkv *db, const char *word, size_t count, size_t value_size)
{
    tags_bytes value = repeated(word, value_size);
    tags_status status = TAGS_OK;
    for (size_t i = 0; i < count && status == TAGS_OK; i++) {
        char key[64];
        snprintf(key, sizeof key, "%s%zu", word, i);
        status = tagkv_put(db, text(key), value);
    }
    return status;
}
