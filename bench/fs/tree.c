#include "fs/tree.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fs/phase.h"
#include "fs/process.h"
#include "harness/fail.h"
#include "harness/options.h"

enum {
    TAR_BLOCK = 512
};

/* Prints $1, a folder or an archive, as a plain archive. Its reader may stop early. */
#define PLAIN_ARCHIVE                                                                              \
    "{ if [ -d \"$1\" ]; then tar -cC \"$1\" --exclude=.git .; "                                   \
    "else xz -dcf <\"$1\" | gzip -dcf; fi; }"

/* The repository stays off the mount: its objects would double the files that a peer holds open. */
#define GIT "git --git-dir=git --work-tree=\"$1\" "

static int archive = -1;
static char archive_path[32];
static char openssl_path[PATH_MAX];

uint32_t tree_load(uint32_t entries)
{
    if (access(options.tree, R_OK) != 0) {
        fail("cannot read %s; install linux-source, or name a tree with --tree", options.tree);
    }
    /* Each line of `tar -tR` begins with the block where an entry starts, or the archive ends. */
    char script[256];
    snprintf(script, sizeof script,
             PLAIN_ARCHIVE " | tar -tR | head -n %u | tail -n 1 | cut -d ' ' -f 2", entries + 1);
    long long bytes = (long long)shell_number(script, options.tree) * TAR_BLOCK;

    if (archive >= 0) {
        close(archive);
    }
    archive = must(memfd_create("tree", 0), "load", options.tree);
    snprintf(archive_path, sizeof archive_path, "/proc/self/fd/%d", archive);
    snprintf(script, sizeof script, PLAIN_ARCHIVE " | head -c %lld", bytes);
    shell(script, options.tree, archive);
    must(ftruncate(archive, bytes + 2 * TAR_BLOCK), "load", options.tree);

    entries = (uint32_t)shell_number("tar -tf \"$1\" | wc -l", archive_path);
    if (entries == 0) {
        fail("%s is neither a folder nor a tar archive with something in it", options.tree);
    }
    return entries;
}

static void time_changes(const char *workload, const char *script, const char *argument,
                         uint32_t entries)
{
    struct stopwatch start = phase_begin();
    shell(script, argument, -1);
    phase_make_durable();
    phase_end(workload, start, entries, 0);
}

/* Returns the number that the script prints. */
static uint64_t time_query(const char *workload, const char *script, uint32_t entries)
{
    struct stopwatch start = phase_begin();
    uint64_t answer = shell_number(script, MOUNT "/tree");
    phase_end(workload, start, entries, 0);
    return answer;
}

static void time_git_status(uint32_t entries)
{
    phases_remount();
    setenv("GIT_CONFIG_GLOBAL", "/dev/null", 1);
    shell(GIT "init -q -b main;" GIT "-c core.compression=0 -c core.safecrlf=false add -Af;" GIT
              "-c user.name=bench -c user.email= -c gc.auto=0 commit -qm tree",
          MOUNT "/tree", -1);
    if (time_query("git-status", GIT "status --porcelain >changes; wc -l <changes", entries) != 0) {
        fail("git finds changes in a tree that nothing changed");
    }
}

void time_tree(uint32_t entries)
{
    time_changes("tar", "mkdir " MOUNT "/tree; tar -xf \"$1\" --no-same-owner -C " MOUNT "/tree",
                 archive_path, entries);
    if (workload_wanted("git-status")) {
        time_git_status(entries);
    }
    /* The size makes it examine each entry. An archive need not list every folder. */
    if (workload_wanted("find") &&
        time_query("find", "find \"$1\" -printf '%s\\n' | wc -l", entries) < entries) {
        fail("find misses some of the %u entries", entries);
    }
    if (workload_wanted("rm-r")) {
        time_changes("rm-r", "rm -r \"$1\"", MOUNT "/tree", entries);
    }
}

void openssl_locate(void)
{
    if (options.openssl == NULL || realpath(options.openssl, openssl_path) == NULL) {
        fail("give --openssl the .orig.tar.gz that `apt-get source -d openssl` fetches");
    }
}

void time_openssl_build(uint32_t files)
{
    (void)files;
    time_changes("openssl",
                 "cd " MOUNT "; mkdir openssl; cd openssl;"
                 "tar -xf \"$1\" --no-same-owner --strip-components=1;"
                 "./Configure no-tests; make -j2 build_sw;"
                 "LD_LIBRARY_PATH=. apps/openssl version",
                 openssl_path, 1);
}
