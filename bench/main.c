/* tags-bench: times Tags and its peers side by side. The method is in docs/benchmarks.md. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "fs/suite.h"
#include "graph/export.h"
#include "graph/suite.h"
#include "harness/count.h"
#include "harness/fail.h"
#include "harness/options.h"
#include "kv/suite.h"
#include "privacy/suite.h"
#include "server/suite.h"
#include "tenants/suite.h"
#include "wide/suite.h"
#include "ycsb/suite.h"

static const struct suite {
    const char *name;
    void (*run)(void);
    uint32_t records; /* unless --records says otherwise */
} suites[] = {
    {"kv", kv_suite, 10000000},          {"ycsb", ycsb_suite, 1000000},
    {"wide", wide_suite, 1000000},       {"tenants", tenants_suite, 1000000},
    {"privacy", privacy_suite, 1000000}, {"server", server_suite, 100000},
    {"graph", graph_suite, 10000000},    {"fs", fs_suite, 10000},
    {"wordnet", export_wordnet, 0},
};

static const struct suite *find_suite(const char *name)
{
    for (size_t i = 0; i < COUNT(suites); i++) {
        if (strcmp(suites[i].name, name) == 0) {
            return &suites[i];
        }
    }
    fail("no suite '%s'; see tags-bench --help", name);
}

int main(int argc, char **argv)
{
    options_parse(argc, argv);
    const struct suite *suite = find_suite(options.suite);
    if (options.records == 0) {
        options.records = suite->records;
    }
    suite->run();
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fail("cannot write the output: %s", strerror(errno));
    }
    return 0;
}
