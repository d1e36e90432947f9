#include "engines/pairs.h"

char value_pool[VALUE_STARTS + LARGEST_VALUE];

void pairs_prepare(void)
{
    uint64_t state = 0;
    for (size_t i = 0; i < sizeof value_pool; i++) {
        value_pool[i] = (char)random_below(&state, 256);
    }
}
