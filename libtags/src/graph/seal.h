/*
 * Nodes in an encrypted store. A node's label and data are one message under its s-node's key; the
 * data of a large node is a message for each piece instead. The first message also authenticates
 * what the node is and whose, but not where it lies. A link's destination is authenticated and not
 * encrypted, since an s-node can be dropped without its key.
 *
 * After node_load, a sealed node's label and data are ciphertext. Failures spoil the view.
 */
#ifndef TAGS_SEAL_H
#define TAGS_SEAL_H

#include "base/inline.h"
#include "crypto/workspace.h"
#include "graph/node.h"

#define ANY_SOURCE UINT64_MAX

/* Writes all of a node from its seal on, at `out`. */
void node_seal(struct view *view, const struct node *node, uint8_t *out);

bool node_unseal(struct view *view, uint64_t key, uint64_t source, struct node *node);
const uint8_t *node_unseal_pieces(struct view *view, const struct node *node, uint64_t offset,
                                  uint64_t size);

/*
 * Authenticates a loaded node, and points it at its plaintext, but for the data of a large one.
 * `source` is the number of the vertex that it must belong to.
 */
static inline bool node_open(struct view *view, uint64_t key, uint64_t source, struct node *node)
{
    return view->workspace == NULL || node_unseal(view, key, source, node);
}

/* Checks part of an opened node's data, and returns it; or NULL. */
static ALWAYS_INLINE const uint8_t *node_data(struct view *view, const struct node *node,
                                              uint64_t offset, uint64_t size)
{
    if (node->size <= PAGE_BYTES) {
        return node->data + offset;
    }
    node_read_ahead(view, node, offset, size);
    if (view->workspace != NULL) {
        return node_unseal_pieces(view, node, offset, size);
    }
    return node_check_pieces(view, node, offset, size) ? node->data + offset : NULL;
}

/* Whether that part is sound, without keeping it. */
bool node_verify(struct view *view, const struct node *node, uint64_t offset, uint64_t size);

/* Decrypts a loaded node's label alone. It may be forged: this is for finding what to free. */
bool node_peek_label(struct view *view, uint64_t key, const struct node *node,
                     struct stored_label *label);

#endif
