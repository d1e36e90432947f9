/* Counts that overflow 16 bits. */
#include <dirent.h>
#include <unistd.h>

#include "fixture.h"

enum {
    MANY = 66000
};

/* pjdfstest cannot try this: the C library does not know the limit of any FUSE file system. */
PROMISE(test_links_are_counted_exactly_up_to_any_limit)
{
    put("file", "text");
    ok(mkdir("links", 0755));
    int links = 0;
    while (links < MANY && link("file", numbered("links/", links)) == 0) {
        links++;
    }
    assert_true(links == MANY || (errno == EMLINK && links >= 32000));
    remount();
    assert_int_equal(stat_of("file").st_nlink, links + 1);

    DIR *directory = opendir("links");
    assert_non_null(directory);
    for (const struct dirent *entry; (entry = readdir(directory)) != NULL;) {
        if (entry->d_type == DT_REG) {
            ok(unlinkat(dirfd(directory), entry->d_name, 0));
        }
    }
    ok(closedir(directory));
    ok(rmdir("links"));
    assert_int_equal(stat_of("file").st_nlink, 1);
    assert_holds("file", "text");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        mounted_test(test_links_are_counted_exactly_up_to_any_limit),
    };
    return run_mounted_tests(tests, argc, argv);
}
