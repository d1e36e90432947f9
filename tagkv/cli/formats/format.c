#include "format.h"

#include <strings.h>

#include "cli/report.h"

static const text_format *find_format(const char *name)
{
    static const text_format *const formats[] = {&jsonl_format, &csv_format, &tsv_format,
                                                 &mdb_format, &ldb_format};
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        if (strcasecmp(name, formats[i]->name) == 0) {
            return formats[i];
        }
    }
    return NULL;
}

const text_format *format_choose(const char *name, const char *path)
{
    if (name != NULL) {
        const text_format *named = find_format(name);
        if (named == NULL) {
            report("--format takes jsonl, csv, tsv, mdb or ldb, not '%s'", name);
        }
        return named;
    }
    const char *dot = strrchr(path, '.');
    const text_format *implied = dot != NULL ? find_format(dot + 1) : NULL;
    return implied != NULL ? implied : &jsonl_format;
}
