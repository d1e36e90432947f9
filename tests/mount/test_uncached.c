/* With uncached_create, a file's creator writes past the kernel's cache. */
#include <fcntl.h>
#include <linux/capability.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "fixture.h"

static int create_for_writing(void)
{
    return ok(open("file", O_WRONLY | O_CREAT | O_EXCL, 0666));
}

PROMISE(test_a_reader_sees_each_write_of_the_creator)
{
    int writer = create_for_writing();
    int reader = ok(open("file", O_RDONLY));
    for (int byte = 'a'; byte < 'e'; byte++) {
        fill(writer, 0, byte * KIB + 1, (char)byte);
        assert_filled(reader, 0, byte * KIB + 1, (char)byte);
    }
    ok(close(reader));
    ok(close(writer));
}

PROMISE(test_a_write_by_the_creator_clears_set_id_bits_and_capabilities)
{
    const struct vfs_cap_data capabilities = {VFS_CAP_REVISION_2, {{1 << CAP_KILL, 0}}};
    int writer = create_for_writing();
    ok(fchmod(writer, 06777));
    ok(fsetxattr(writer, "security.capability", &capabilities, sizeof capabilities, 0));
    become(ALICE);
    fill(writer, 0, 1, 'a');
    become(ROOT);
    assert_int_equal(stat_of("file").st_mode, S_IFREG | 0777);
    assert_fails(ENODATA, fgetxattr(writer, "security.capability", NULL, 0));
    ok(close(writer));
}

PROMISE(test_a_stranger_cannot_clear_set_id_bits_with_an_empty_chown)
{
    ok(close(create_for_writing()));
    ok(chmod("file", 04755));
    become(ALICE);
    int result = chown("file", (uid_t)-1, (gid_t)-1);
    become(ROOT);
    assert_true(result == 0 || errno == EPERM);
    assert_int_equal(stat_of("file").st_mode, S_IFREG | 04755);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        mounted_test(test_a_reader_sees_each_write_of_the_creator),
        mounted_test(test_a_write_by_the_creator_clears_set_id_bits_and_capabilities),
        mounted_test(test_a_stranger_cannot_clear_set_id_bits_with_an_empty_chown),
    };
    return run_mounted_tests(tests, argc, argv);
}
