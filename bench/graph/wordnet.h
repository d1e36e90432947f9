/* WordNet's data files, read into memory as a graph. */
#ifndef BENCH_GRAPH_WORDNET_H
#define BENCH_GRAPH_WORDNET_H

#include <stddef.h>
#include <stdint.h>

enum {
    SYNSET_KEY_SIZE = 9,
    MAX_RELATIONS = 64
};

struct synset {
    char key[SYNSET_KEY_SIZE + 1]; /* the part of speech and the offset, as in n02084071 */
    char *text;                    /* "word, other word: gloss" */
    size_t text_size;
    uint32_t first_pointer;
    uint32_t pointer_count;
};

struct pointer {
    uint32_t source; /* an index of `synsets` */
    uint32_t dest;
    uint16_t relation; /* an index of `relations` */
    uint16_t ordinal;  /* among the source's pointers of this relation */
    char dest_key[SYNSET_KEY_SIZE + 1];
};

struct wordnet {
    struct synset *synsets; /* sorted by key */
    uint32_t synset_count;
    struct pointer *pointers; /* sorted by source */
    uint32_t pointer_count;
    char relations[MAX_RELATIONS][4]; /* WordNet's symbols, such as @ for a hypernym */
    uint16_t relation_count;
};

void wordnet_read(struct wordnet *net, const char *directory);
void wordnet_free(struct wordnet *net);

/* Returns the index of a synset, which must exist. */
uint32_t wordnet_find(const struct wordnet *net, const char *key);

#endif
