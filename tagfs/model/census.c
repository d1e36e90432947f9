#include "model/census.h"

#include "model/txn.h"

#include <stdlib.h>
#include <string.h>

bool census_has(const struct census *census, fs_id id)
{
    return fs_number(id) < census->capacity && census->tallies[fs_number(id)].id != 0;
}

static int make_room(struct census *census, size_t number)
{
    size_t capacity = 2 * number + 64;
    struct tally *tallies = realloc(census->tallies, capacity * sizeof *tallies);
    if (tallies == NULL) {
        return ENOMEM;
    }
    memset(tallies + census->capacity, 0, (capacity - census->capacity) * sizeof *tallies);
    census->tallies = tallies;
    census->capacity = capacity;
    return 0;
}

int census_meet(struct census *census, fs_id id, bool by_name)
{
    uint32_t number = fs_number(id);
    TRY(number < census->capacity ? 0 : make_room(census, number));
    struct tally *tally = &census->tallies[number];
    if (tally->id == 0) {
        *tally = (struct tally){.id = id, .next = census->waiting};
        census->waiting = number;
        census->files++;
    }
    tally->names += by_name;
    return 0;
}

fs_id census_take(struct census *census)
{
    if (census->waiting == 0) {
        return 0;
    }
    const struct tally *tally = &census->tallies[census->waiting];
    census->waiting = tally->next;
    return tally->id;
}

void census_free(struct census *census)
{
    free(census->tallies);
}
