#include "base64.h"

#include <openssl/evp.h>

enum {
    GROUP_BYTES = 3,
    GROUP_DIGITS = 4
};

bool base64_encode(buffer *text, tags_bytes bytes)
{
    if (!buffer_reserve(text, (bytes.size / GROUP_BYTES + 1) * GROUP_DIGITS + 1)) {
        return false;
    }
    unsigned char *end = (unsigned char *)text->data + text->size;
    text->size += (size_t)EVP_EncodeBlock(end, bytes.data, (int)bytes.size);
    return true;
}

bool base64_decode(buffer *bytes, tags_bytes text)
{
    if (text.size % GROUP_DIGITS != 0) {
        return false;
    }
    size_t padded_size = text.size / GROUP_DIGITS * GROUP_BYTES;
    if (!buffer_reserve(bytes, padded_size)) {
        return false;
    }
    if (text.size == 0) {
        return true;
    }

    /* OpenSSL trims white space, which makes the size come out short, and takes '=' anywhere. */
    const unsigned char *digits = text.data;
    const unsigned char *last_group = digits + text.size - GROUP_DIGITS;
    unsigned char *decoded = (unsigned char *)bytes->data + bytes->size;
    if (EVP_DecodeBlock(decoded, digits, (int)text.size) != (int)padded_size ||
        memchr(digits, '=', text.size - GROUP_DIGITS) != NULL) {
        return false;
    }

    /* The last group is well padded, and has no stray bits, if it encodes back to itself. */
    int padding = (last_group[2] == '=') + (last_group[3] == '=');
    unsigned char again[GROUP_DIGITS + 1];
    EVP_EncodeBlock(again, decoded + padded_size - GROUP_BYTES, GROUP_BYTES - padding);
    if (memcmp(again, last_group, GROUP_DIGITS) != 0) {
        return false;
    }
    bytes->size += padded_size - (size_t)padding;
    return true;
}
