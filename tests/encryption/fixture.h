/* support.h's fixture with an encrypted store, and ways to handle its two files. */
#ifndef TESTS_ENCRYPTION_FIXTURE_H
#define TESTS_ENCRYPTION_FIXTURE_H

#include "layout.h"

#include <unistd.h>

#define PASSPHRASE "correct horse battery staple"
#define KEYRING_PATH STORE_PATH ".keys"
#define COPY_PATH "copy.tags"

int set_up_encrypted(void **state);

#define ENCRYPTED_CASE(name) cmocka_unit_test_setup_teardown(name, set_up_encrypted, tear_down)

void copy_file(const char *from, const char *to);

/* Closes the fixture's store, and puts another in its place. `keyring` may be NULL. */
tags_status switch_to(const char *path, const char *keyring, enum open_mode mode);

/* A subject is an s-node under the root, whose name is also in a leaf, a large leaf and a node. */
tags_id add_subject(const char *name, unsigned mode);
void assert_subject(tags_store *in, const char *name);
void assert_erased(tags_store *in, const char *name);
void drop_subject(const char *name);

/* The ID of an s-node's key, from the image of a closed store. */
uint64_t key_in(file_image image, tags_id snode);
struct key_slot *slot_in(file_image keyring, uint64_t key, unsigned side);

/* Where a leaf or node lies. */
struct node_head *head_in(file_image image, tags_id node);
struct node_seal *seal_in(file_image image, tags_id node);

#endif
