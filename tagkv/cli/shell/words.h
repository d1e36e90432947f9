/*
 * The shell's quoting. White space separates words. '...' is literal. In "..." and outside quotes,
 * \xNN is any byte; \n, \r, \t and \0 are as in C; and \ keeps a space or a punctuation mark.
 */
#ifndef TAGKV_CLI_SHELL_WORDS_H
#define TAGKV_CLI_SHELL_WORDS_H

#include "buffer.h"

/* Zeroed, it is empty. */
typedef struct words {
    size_t count;
    size_t last_start; /* where in the line the last word starts */
    bool ends_in_word; /* no white space follows it */
    buffer spans;
    buffer bytes;
} words;

typedef enum split_result {
    SPLIT_OK,
    SPLIT_OPEN_QUOTE, /* the words are all there, which is enough for completion */
    SPLIT_BAD_ESCAPE,
    SPLIT_FAILED /* memory ran out, and this was reported */
} split_result;

/* A line that starts with # has no words. */
split_result words_split(words *line, tags_bytes text);
tags_bytes words_at(const words *line, size_t index);
void words_free(words *line);

/* Appends a word that splits back into `bytes`, and is harmless on a terminal. */
void words_quote(buffer *text, tags_bytes bytes);

#endif
