/*
 * After a licence whose lines start with a space, each line of a data file is a synset:
 *
 *   offset file kind word_count (word sense)... pointer_count (symbol offset kind words)... | gloss
 */
#include "graph/wordnet.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness/fail.h"

/* WordNet 3.0 has 117,659 synsets and 377,592 pointers. */
enum {
    MAX_SYNSETS = 1 << 18,
    MAX_POINTERS = 1 << 20
};

static char *next_field(char **rest)
{
    char *field = strsep(rest, " ");
    if (field == NULL || *field == '\0') {
        fail("a line of WordNet lacks a field");
    }
    return field;
}

/* Satellite adjectives, of kind s, share the file and the offsets of the other adjectives. */
static void make_key(char *key, const char *kind, const char *offset)
{
    if (strlen(offset) != SYNSET_KEY_SIZE - 1) {
        fail("'%s' is not a WordNet offset", offset);
    }
    key[0] = (char)(kind[0] == 's' ? 'a' : kind[0]);
    memcpy(key + 1, offset, SYNSET_KEY_SIZE);
}

static uint16_t find_relation(struct wordnet *net, const char *symbol)
{
    for (uint16_t i = 0; i < net->relation_count; i++) {
        if (strcmp(net->relations[i], symbol) == 0) {
            return i;
        }
    }
    if (net->relation_count == MAX_RELATIONS || strlen(symbol) >= sizeof net->relations[0]) {
        fail("'%s' is not a WordNet relation", symbol);
    }
    memcpy(net->relations[net->relation_count], symbol, strlen(symbol) + 1);
    return net->relation_count++;
}

static void parse_text(struct synset *synset, char **rest, const char *gloss)
{
    FILE *text = open_memstream(&synset->text, &synset->text_size);
    if (text == NULL) {
        fail("out of memory");
    }
    for (unsigned long left = strtoul(next_field(rest), NULL, 16); left > 0; left--) {
        /* A parenthesis starts an adjective's syntactic marker, which is no part of the word. */
        for (const char *letter = next_field(rest); *letter != '\0' && *letter != '('; letter++) {
            fputc(*letter == '_' ? ' ' : *letter, text);
        }
        fputs(left > 1 ? ", " : ": ", text);
        next_field(rest);
    }
    size_t size = strlen(gloss);
    while (size > 0 && (gloss[size - 1] == ' ' || gloss[size - 1] == '\n')) {
        size--;
    }
    fwrite(gloss, 1, size, text);
    if (fclose(text) != 0) {
        fail("out of memory");
    }
}

static void parse_pointers(struct wordnet *net, struct synset *synset, char **rest)
{
    uint16_t ordinals[MAX_RELATIONS] = {0};
    synset->first_pointer = net->pointer_count;
    for (unsigned long left = strtoul(next_field(rest), NULL, 10); left > 0; left--) {
        if (net->pointer_count == MAX_POINTERS) {
            fail("WordNet has more than %d pointers", MAX_POINTERS);
        }
        struct pointer *pointer = &net->pointers[net->pointer_count++];
        pointer->source = (uint32_t)(synset - net->synsets);
        pointer->relation = find_relation(net, next_field(rest));
        pointer->ordinal = ordinals[pointer->relation]++;
        const char *offset = next_field(rest);
        make_key(pointer->dest_key, next_field(rest), offset);
        next_field(rest);
        synset->pointer_count++;
    }
}

static void parse_synset(struct wordnet *net, char *line)
{
    char *bar = strstr(line, " | ");
    if (bar == NULL) {
        fail("a line of WordNet lacks a gloss");
    }
    if (net->synset_count == MAX_SYNSETS) {
        fail("WordNet has more than %d synsets", MAX_SYNSETS);
    }
    *bar = '\0';
    struct synset *synset = &net->synsets[net->synset_count++];
    const char *offset = next_field(&line);
    next_field(&line);
    make_key(synset->key, next_field(&line), offset);
    parse_text(synset, &line, bar + strlen(" | "));
    parse_pointers(net, synset, &line);
}

static void read_file(struct wordnet *net, const char *directory, const char *part)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/data.%s", directory, part);
    FILE *file = fopen(path, "r");
    if (file == NULL) {
        fail("cannot open %s: %s; install wordnet-base, or pass --wordnet", path, strerror(errno));
    }
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, file) > 0) {
        if (line[0] != ' ') {
            parse_synset(net, line);
        }
    }
    if (ferror(file)) {
        fail("cannot read %s: %s", path, strerror(errno));
    }
    free(line);
    fclose(file);
}

void wordnet_read(struct wordnet *net, const char *directory)
{
    *net = (struct wordnet){
        .synsets = allocate(MAX_SYNSETS, sizeof *net->synsets),
        .pointers = allocate(MAX_POINTERS, sizeof *net->pointers),
    };
    /* In the order of their keys' first letters: a, n, r, v. */
    read_file(net, directory, "adj");
    read_file(net, directory, "noun");
    read_file(net, directory, "adv");
    read_file(net, directory, "verb");
    for (uint32_t i = 0; i < net->pointer_count; i++) {
        net->pointers[i].dest = wordnet_find(net, net->pointers[i].dest_key);
    }
}

void wordnet_free(struct wordnet *net)
{
    for (uint32_t i = 0; i < net->synset_count; i++) {
        free(net->synsets[i].text);
    }
    free(net->synsets);
    free(net->pointers);
}

static int compare_key(const void *key, const void *synset)
{
    return strcmp(key, ((const struct synset *)synset)->key);
}

uint32_t wordnet_find(const struct wordnet *net, const char *key)
{
    const struct synset *found =
        bsearch(key, net->synsets, net->synset_count, sizeof *found, compare_key);
    if (found == NULL) {
        fail("WordNet has no synset %s", key);
    }
    return (uint32_t)(found - net->synsets);
}
