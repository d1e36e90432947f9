/* The table of tagfs's commands, and its hooks for those that it shares. */
#include "cli/maintenance.h"
#include "cli/report.h"
#include "command/mount.h"
#include "model/fs.h"

#include <stdlib.h>
#include <string.h>

static tags_status format(tags_store *store)
{
    struct fs *fs = NULL;
    int error = fs_attach(store, (struct fs_options){0}, &fs);
    fs_detach(fs);
    return error == 0 ? TAGS_OK : TAGS_IO; /* only the library fails here, and it has said why */
}

static tags_status count_files(tags_store *store, stats_row *rows)
{
    tags_stats stats = {0};
    tags_status status = tags_get_stats(store, &stats);
    *rows = (stats_row){"files", stats.snodes - 1}; /* one is the store's root */
    return status;
}

static const command *const commands[] = {
    &mount_command,   &stats_command,   &init_command,  &check_command, &backup_command,
    &compact_command, &salvage_command, &rekey_command, NULL,
};

static const application program = {
    .name = FS_APPLICATION,
    .summary = "A file system in one file, which erases what is deleted from files that have\n"
               "'chattr +s'. The word 'mount' may be left out: tagfs STORE MOUNTPOINT",
    .operand = "a path",
    .exit_statuses = "0 for success; 1 for damage that check or salvage met; 2 for an error.",
    .commands = commands,
    .repeatable = (const char *const[]){"options", NULL},
    .init = format,
    .check = fs_check,
    .mend = fs_mend,
    .stats = count_files};

static bool names_a_command(const char *word)
{
    for (const command *const *each = commands; *each != NULL; each++) {
        if (strcmp(word, (*each)->name) == 0) {
            return true;
        }
    }
    return strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 ||
           strcmp(word, "--version") == 0;
}

/* mount(8) runs `tagfs STORE MOUNTPOINT -o OPTIONS`, so that is short for `tagfs mount ...`. */
int main(int argc, char **argv)
{
    if (argc < 2 || names_a_command(argv[1])) {
        return application_run(&program, argc, argv);
    }
    if (strcmp(argv[1], "umount") == 0 || strcmp(argv[1], "unmount") == 0) {
        program_name = program.name;
        report("to unmount, run 'umount MOUNTPOINT' or 'fusermount3 -u MOUNTPOINT'");
        return EXIT_ERROR;
    }
    char **words = calloc((size_t)argc + 2, sizeof *words);
    if (words == NULL) {
        report("out of memory");
        return EXIT_ERROR;
    }
    words[0] = argv[0];
    words[1] = "mount";
    memcpy(words + 2, argv + 1, (size_t)(argc - 1) * sizeof *words);
    int code = application_run(&program, argc + 1, words);
    free(words);
    return code;
}
