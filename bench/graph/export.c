#include "graph/export.h"

#include <stdio.h>
#include <string.h>

#include <yajl/yajl_gen.h>

#include "graph/wordnet.h"
#include "harness/fail.h"
#include "harness/options.h"

static void print(void *stream, const char *text, size_t size)
{
    fwrite(text, 1, size, stream);
}

static void add_string(yajl_gen json, const char *text)
{
    if (yajl_gen_string(json, (const unsigned char *)text, strlen(text)) != yajl_gen_status_ok) {
        fail("WordNet has text that is not UTF-8: %s", text);
    }
}

void export_wordnet(void)
{
    struct wordnet net;
    wordnet_read(&net, options.wordnet);
    yajl_gen json = yajl_gen_alloc(NULL);
    if (json == NULL) {
        fail("out of memory");
    }
    yajl_gen_config(json, yajl_gen_print_callback, print, stdout);
    yajl_gen_config(json, yajl_gen_validate_utf8, 1);
    for (uint32_t i = 0; i < net.synset_count; i++) {
        yajl_gen_map_open(json);
        add_string(json, "key");
        add_string(json, net.synsets[i].key);
        add_string(json, "value");
        add_string(json, net.synsets[i].text);
        yajl_gen_map_close(json);
        yajl_gen_reset(json, "\n");
    }
    yajl_gen_free(json);
    wordnet_free(&net);
}
