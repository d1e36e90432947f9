/*
 * Passphrases, from a file or the terminal. They stay valid until the process ends, and reading one
 * turns core dumps off for good, since OpenSSL keeps key schedules in ordinary memory.
 */
#ifndef TAGS_CLI_PASSPHRASE_H
#define TAGS_CLI_PASSPHRASE_H

#include <tags/tags.h>

/* All of the file but one final newline or CRLF. Returns false after reporting why. */
bool passphrase_from_file(const char *path, tags_bytes *passphrase);

/* Asks the first time, and gives the same answer later. `data` is NULL if there is none. */
tags_bytes passphrase_ask(const char *store);

/* Asks twice. Without a terminal it points to `option`. Returns false after reporting why. */
bool passphrase_ask_new(const char *store, const char *option, tags_bytes *passphrase);

/* For tags_options: $TAGS_PASSPHRASE_COST, or 0 without it. */
uint32_t passphrase_cost(void);

/* Lets a command that opens its store many times derive the key once. It may be NULL. */
tags_memo *passphrase_memo(void);

#endif
