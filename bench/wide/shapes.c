#include "wide/shapes.h"

#include <endian.h>

#include "engines/pairs.h"

static size_t append(char *key, size_t size, const char *text)
{
    return (size_t)((char *)mempcpy(key + size, text, strlen(text)) - key);
}

/* snprintf would cost as much as some of the gets that are being timed. */
static size_t append_number(char *key, size_t size, uint32_t number)
{
    for (uint32_t rest = number; rest >= 10; rest /= 10) {
        size++;
    }
    char *digit = key + size;
    do {
        *digit-- = (char)('0' + number % 10);
        number /= 10;
    } while (number > 0);
    return size + 1;
}

static size_t counter_key(char *key, uint32_t record)
{
    uint64_t big_endian = htobe64(record);
    memcpy(key, &big_endian, sizeof big_endian);
    return sizeof big_endian;
}

static size_t user_key(char *key, uint32_t record)
{
    return append_number(key, append(key, 0, "user:"), record);
}

static size_t path_key(char *key, uint32_t record)
{
    size_t size = append(key, 0,
                         "https://objects.storage.example.org/v2/regions/europe-west/accounts/"
                         "production/buckets/customer-documents/collections/");
    size = append_number(key, size, record % 16);
    size = append(key, size, "/attachments/originals/scanned-correspondence/folders/");
    size = append_number(key, size, record / 16 % 256);
    size = append(key, size, "/document-");
    return append(key, append_number(key, size, record), ".pdf");
}

static size_t fixed_size(uint64_t bits)
{
    (void)bits;
    return VALUE_SIZE;
}

/* Four in five are below 256 bytes, and one in 200 is above 16 KiB. */
static size_t mixed_size(uint64_t bits)
{
    uint32_t share = (uint32_t)bits % 200;
    size_t least = share < 160 ? 8 : share < 190 ? 256 : share < 199 ? 2 << 10 : 16 << 10;
    size_t limit = share < 160 ? 256 : 8 * least;
    return least + (bits >> 32) % (limit - least);
}

static size_t varied_size(uint64_t bits)
{
    return 16 + bits % 496;
}

const struct shape counter_shape = {counter_key, fixed_size, 8 + VALUE_SIZE};
const struct shape user_shape = {user_key, fixed_size, 12 + VALUE_SIZE};
const struct shape path_shape = {path_key, fixed_size, 200 + VALUE_SIZE};
const struct shape mixed_shape = {user_key, mixed_size, 1100};
const struct shape varied_shape = {user_key, varied_size, 276};

void shape_make(const struct shape *shape, uint32_t record, uint32_t version, char *key,
                struct pair *pair)
{
    uint64_t bits = scramble((uint64_t)version << 32 | record);
    bool absent = version == VERSION_ABSENT;
    pair->other_key = key;
    pair->other_key_size = shape->key(key, record);
    pair->value = absent ? NULL : value_pool + (bits >> 16) % VALUE_STARTS;
    pair->value_size = absent ? 0 : shape->value_size(bits);
}
