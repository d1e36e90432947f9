/* tags-bench: times Tags and its peers side by side. The method is in docs/benchmarks.md. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "graph/export.h"
#include "graph/suite.h"
#include "harness/fail.h"
#include "harness/options.h"
#include "kv/suite.h"

int main(int argc, char **argv)
{
    options_parse(argc, argv);
    if (strcmp(options.suite, "kv") == 0)
        kv_suite();
    else if (strcmp(options.suite, "graph") == 0)
        graph_suite();
    else if (strcmp(options.suite, "wordnet") == 0)
        export_wordnet();
    else
        fail("no suite '%s'; choose from kv, graph and wordnet", options.suite);
    if (fflush(stdout) != 0 || ferror(stdout))
        fail("cannot write the output: %s", strerror(errno));
    return 0;
}
