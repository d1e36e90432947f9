/* Joining a store to its keyring. Each of these does nothing for a plain store. */
#ifndef TAGS_ENCRYPTION_H
#define TAGS_ENCRYPTION_H

#include "graph/group.h"

/* For a store whose header has been loaded. It changes neither file. */
tags_status encryption_unlock(tags_store *store, const tags_options *options, bool writable);

/* For a writer, before recovery: refuses a keyring that is behind the store's last checkpoint. */
tags_status encryption_check_keyring(tags_store *store);

/* For a nameless store, if the options have a passphrase. `label_secret` may be NULL. */
tags_status encryption_create(tags_store *store, const tags_options *options,
                              const uint8_t *label_secret);

/* For a nameless copy of a store, which must outlive it. */
tags_status encryption_borrow(tags_store *copy, const tags_store *source);

/* For a writer, once its store has a name, and before upkeep starts. */
tags_status encryption_claim(tags_store *store);

/* After all that is committed has been erased: TAGS_PENDING if keys had to be spared. */
tags_status encryption_settled(tags_store *store);

void encryption_destroy(tags_store *store);

#endif
