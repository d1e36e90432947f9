#include "graph/seal.h"

#include "base/bits.h"
#include "base/error.h"
#include "base/inline.h"

static struct cipher *cipher_for(struct view *view, uint64_t key)
{
    struct cipher *cipher = NULL;
    return view_fail(view, workspace_cipher(view->workspace, key, &cipher)) == TAGS_OK ? cipher
                                                                                       : NULL;
}

static uint8_t *take_room(struct view *view, uint64_t size)
{
    uint8_t *room = arena_push(&view->workspace->plaintext, size);
    if (room == NULL) {
        view_fail(view, fail_plainly(TAGS_NO_MEMORY, "no memory for decrypted bytes"));
    }
    return room;
}

static tags_bytes identify(const struct node *node, struct node_identity *identity)
{
    *identity = (struct node_identity){
        .snode = snode_in(node->address),
        .source = node->source,
        .generation = node->generation,
        .shape = node->role | (node->label.named ? SHAPE_NAMED : 0),
        .sizes = {(uint32_t)node->size, node->magic, (uint16_t)node->label.size, node->label.type}};
    if (node->role != ROLE_LINK) {
        return (tags_bytes){identity, offsetof(struct node_identity, dest)};
    }
    memcpy(identity->dest, node->data, min_u64(node->size, sizeof identity->dest));
    return (tags_bytes){identity, sizeof *identity};
}

/* How much of the data is in the first message. */
static uint64_t data_beside_label(const struct node *node)
{
    return node->role == ROLE_LINK || node->size > PAGE_BYTES ? 0 : node->size;
}

void node_seal(struct view *view, const struct node *node, uint8_t *out)
{
    uint64_t pieces = pieces_of(node->size);
    uint8_t *label = out + sizeof(struct node_seal);
    uint8_t *tags = label + node->label.size;
    uint8_t *data = tags + pieces * TAG_BYTES;
    struct cipher *cipher = cipher_for(view, node->key);
    struct node_identity identity;
    struct node_seal seal = {.source = node->source,
                             .nonce = workspace_take_nonces(view->workspace, 1 + pieces)};
    struct message first = {&seal.nonce,
                            identify(node, &identity),
                            {node->label.bytes, node->label.size},
                            {node->data, data_beside_label(node)}};
    if (cipher == NULL ||
        view_fail(view, cipher_seal(cipher, &first, label, seal.tag)) != TAGS_OK) {
        return;
    }
    memcpy(out, &seal, sizeof seal);
    if (node->role == ROLE_LINK) {
        memcpy(data, node->data, node->size);
    }
    for (uint64_t piece = 0; piece < pieces; piece++) {
        struct nonce nonce = nonce_plus(seal.nonce, 1 + piece);
        uint64_t at = piece * PIECE_BYTES;
        struct message message = {.nonce = &nonce,
                                  .body = {node->data + at, piece_size(node, piece)}};
        view_fail(view, cipher_seal(cipher, &message, data + at, tags + piece * TAG_BYTES));
    }
}

NEVER_INLINE bool node_unseal(struct view *view, uint64_t key, uint64_t source, struct node *node)
{
    struct node_seal seal;
    memcpy(&seal, node->seal, sizeof seal);
    node->key = key;
    node->source = seal.source;
    uint64_t size = node->label.size + data_beside_label(node);
    uint64_t skip = -(uint64_t)node->label.size % sizeof(uint64_t); /* to align the data */
    struct cipher *cipher = cipher_for(view, key);
    uint8_t *room = cipher == NULL ? NULL : take_room(view, skip + size);
    if (room == NULL) {
        return false;
    }
    struct node_identity identity;
    struct message first = {.nonce = &seal.nonce,
                            .header = identify(node, &identity),
                            .body = {node->label.bytes, size}};
    if (!cipher_open(cipher, &first, room + skip, seal.tag) ||
        (source != ANY_SOURCE && source != seal.source)) {
        view_damaged(view, "or forged node", offset_in(node->address));
        return false;
    }
    node->label.bytes = room + skip;
    if (node->role != ROLE_LINK && node->size <= PAGE_BYTES) {
        node->data = node->label.bytes + node->label.size;
    }
    return true;
}

/* A piece's nonce follows from the node's, which ties it to its node and to its place there. */
NEVER_INLINE const uint8_t *node_unseal_pieces(struct view *view, const struct node *node,
                                               uint64_t offset, uint64_t size)
{
    struct node_seal seal;
    memcpy(&seal, node->seal, sizeof seal);
    const uint8_t *tags = node->data - pieces_of(node->size) * TAG_BYTES;
    uint64_t start = offset - offset % PIECE_BYTES;
    uint64_t end = min_u64(round_up(offset + size, PIECE_BYTES), node->size);
    struct cipher *cipher = cipher_for(view, node->key);
    uint8_t *room = cipher == NULL ? NULL : take_room(view, end - start);
    for (uint64_t at = start; room != NULL && at < end; at += PIECE_BYTES) {
        uint64_t piece = at / PIECE_BYTES;
        struct nonce nonce = nonce_plus(seal.nonce, 1 + piece);
        struct message message = {.nonce = &nonce,
                                  .body = {node->data + at, piece_size(node, piece)}};
        if (!cipher_open(cipher, &message, room + (at - start), tags + piece * TAG_BYTES)) {
            view_damaged(view, "or forged data",
                         (uint64_t)(node->data - view->pager->device->map) + at);
            return NULL;
        }
    }
    return room == NULL ? NULL : room + (offset - start);
}

bool node_verify(struct view *view, const struct node *node, uint64_t offset, uint64_t size)
{
    uint64_t mark = workspace_mark(view->workspace);
    bool sound = node->size == 0 || node_data(view, node, offset, size) != NULL;
    workspace_rewind(view->workspace, mark);
    return sound;
}

bool node_peek_label(struct view *view, uint64_t key, const struct node *node,
                     struct stored_label *label)
{
    struct node_seal seal;
    memcpy(&seal, node->seal, sizeof seal);
    struct cipher *cipher = cipher_for(view, key);
    uint8_t *room = cipher == NULL ? NULL : take_room(view, node->label.size);
    *label = node->label;
    label->bytes = room;
    return room != NULL && cipher_peek(cipher, &seal.nonce,
                                       (tags_bytes){node->label.bytes, node->label.size}, room);
}
