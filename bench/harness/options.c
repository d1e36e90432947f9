#include "harness/options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness/fail.h"

struct options options = {
    .runs = 3,
    .directory = ".",
    .wordnet = "/usr/share/wordnet",
    .tree = "/usr/src/linux-source-6.1.tar.xz",
};

static const char usage[] =
    "Usage: tags-bench SUITE [OPTION]...\n"
    "Times Tags and its peers side by side.\n"
    "\n"
    "  kv       tagkv against LevelDB, RocksDB, LMDB and Tkrzw\n"
    "  ycsb     the same on YCSB's workloads, on values of many sizes, and under a memory cap\n"
    "  wide     the same on other keys and values, on a cold cache, and on an aged store\n"
    "  tenants  one namespace's gets among eight, against the same alone\n"
    "  privacy  encryption and auditing against plain tagkv; GDPRbench's roles against SQLite\n"
    "  server   tagkv serve against redis-server, per second of the server's CPU\n"
    "  graph    libtags against SQLite on WordNet, and against jemalloc\n"
    "  fs       TagFS against ext4 through FUSE, fuse2fs and plain ext4; needs root\n"
    "  wordnet  times nothing: prints WordNet as JSON Lines for `tagkv load`\n"
    "\n"
    "  --records N      pairs in kv, and ten times the steps of alloc (10000000);\n"
    "                   records in ycsb, wide, privacy and each of the tenants (1000000);\n"
    "                   keys in server, whose requests follow it (100000);\n"
    "                   small files in fs, whose other sizes follow it (10000)\n"
    "  --runs R         timed runs, after one warm-up (3)\n"
    "  --engines A,B    only these engines\n"
    "  --workloads A,B  only these workloads. In fs, these run only when named:\n"
    "                   randw-4k, append, million, tar, git-status, find, rm-r, openssl\n"
    "  --dir D          where to make the temporary stores (the current directory)\n"
    "  --device PATH    add tagkv-device to kv: tagkv on this block device, which must hold\n"
    "                   only zeroes, and is zeroed again after each trial\n"
    "  --wordnet D      where WordNet's data files are (/usr/share/wordnet)\n"
    "  --tree PATH      the folder or tar archive for tar, git-status, find and rm-r\n"
    "                   (/usr/src/linux-source-6.1.tar.xz)\n"
    "  --openssl FILE   the tar archive of OpenSSL's source, for openssl\n"
    "  --json           print one JSON object for each row\n"
    "  --help           print this\n";

static uint32_t parse_number(const char *option, const char *text, uint32_t least, uint32_t most)
{
    char *end;
    unsigned long long number = strtoull(text, &end, 10);
    if (*end != '\0' || number < least || number > most) {
        fail("%s takes a number from %u to %u, not '%s'", option, least, most, text);
    }
    return (uint32_t)number;
}

void options_parse(int argc, char **argv)
{
    static const struct option known[] = {
        {"records", required_argument, NULL, 'n'}, {"runs", required_argument, NULL, 'r'},
        {"engines", required_argument, NULL, 'e'}, {"workloads", required_argument, NULL, 'w'},
        {"dir", required_argument, NULL, 'd'},     {"device", required_argument, NULL, 'D'},
        {"wordnet", required_argument, NULL, 'W'}, {"tree", required_argument, NULL, 't'},
        {"openssl", required_argument, NULL, 'o'}, {"json", no_argument, NULL, 'j'},
        {"help", no_argument, NULL, 'h'},          {NULL, 0, NULL, 0},
    };
    for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        switch (option) {
        case 'n':
            options.records = parse_number("--records", optarg, 100, 1000000000);
            break;
        case 'r':
            options.runs = parse_number("--runs", optarg, 1, MAX_RUNS);
            break;
        case 'e':
            options.engines = optarg;
            break;
        case 'w':
            options.workloads = optarg;
            break;
        case 'd':
            options.directory = optarg;
            break;
        case 'D':
            options.device = optarg;
            break;
        case 'W':
            options.wordnet = optarg;
            break;
        case 't':
            options.tree = optarg;
            break;
        case 'o':
            options.openssl = optarg;
            break;
        case 'j':
            options.json = true;
            break;
        case 'h':
            fputs(usage, stdout);
            exit(0);
        default:
            fail("see tags-bench --help");
        }
    }
    if (optind != argc - 1) {
        fail("name one suite; see tags-bench --help");
    }
    options.suite = argv[optind];
}

static bool listed(const char *list, const char *name, size_t size)
{
    for (;; list++) {
        size_t item_size = strcspn(list, ",");
        if (item_size == size && memcmp(list, name, size) == 0) {
            return true;
        }
        list += item_size;
        if (*list == '\0') {
            return false;
        }
    }
}

static void check_names(const char *kind, const char *chosen, const char *known)
{
    while (chosen != NULL) {
        size_t size = strcspn(chosen, ",");
        if (!listed(known, chosen, size)) {
            fail("no %s '%.*s' in this suite and build; choose from %s", kind, (int)size, chosen,
                 known);
        }
        chosen = chosen[size] == ',' ? chosen + size + 1 : NULL;
    }
}

void options_check_names(const char *engines, const char *workloads)
{
    check_names("engine", options.engines, engines);
    check_names("workload", options.workloads, workloads);
}

bool engine_wanted(const char *name)
{
    return options.engines == NULL || listed(options.engines, name, strlen(name));
}

bool workload_wanted(const char *names)
{
    while (*names != '\0') {
        size_t size = strcspn(names, ",");
        if (options.workloads == NULL || listed(options.workloads, names, size)) {
            return true;
        }
        names += names[size] == ',' ? size + 1 : size;
    }
    return false;
}
