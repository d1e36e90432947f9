#include "hex.h"

#include <openssl/crypto.h>

void hex_encode(buffer *text, tags_bytes bytes, bool lower_case)
{
    size_t size = 2 * bytes.size;
    if (size == 0 || !buffer_reserve(text, size + 1)) {
        return;
    }
    char *digits = text->data + text->size;
    OPENSSL_buf2hexstr_ex(digits, size + 1, NULL, bytes.data, bytes.size, '\0');
    for (size_t i = 0; lower_case && i < size; i++) {
        digits[i] |= 'a' - 'A'; /* decimal digits have this bit already */
    }
    text->size += size;
}

/* OpenSSL's decoder makes a call for each digit, so its answers are kept. Others give -1. */
static const int16_t *digit_values(void)
{
    static _Thread_local int16_t values[UINT8_MAX + 1];
    if (values[0] == 0) {
        for (int digit = 0; digit <= UINT8_MAX; digit++) {
            values[digit] = (int16_t)OPENSSL_hexchar2int((unsigned char)digit);
        }
    }
    return values;
}

bool hex_decode(buffer *bytes, tags_bytes text)
{
    size_t size = text.size / 2;
    if (text.size % 2 != 0 || !buffer_reserve(bytes, size)) {
        return false;
    }
    const int16_t *values = digit_values();
    const uint8_t *digits = text.data;
    char *decoded = bytes->data + bytes->size;
    for (size_t i = 0; i < size; i++) {
        int high = values[digits[2 * i]];
        int low = values[digits[2 * i + 1]];
        if ((high | low) < 0) {
            return false;
        }
        decoded[i] = (char)(high << 4 | low);
    }
    bytes->size += size;
    return true;
}
