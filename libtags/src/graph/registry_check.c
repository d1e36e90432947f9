#include "graph/registry_check.h"

#include "base/bits.h"
#include "graph/registry.h"
#include "heap/array.h"
#include "heap/heap_check.h"

#include <inttypes.h>
#include <stdlib.h>

#define BALANCE_CELLS (UINT64_C(1) << 20)

void roll_open(struct roll *roll, struct census *census, enum root_line registry)
{
    static const char *const names[] = {"the registry of s-nodes", "the registry of nodes",
                                        "the registry of edge types"};
    const char *what = names[registry - ROOT_SNODES];
    *roll = (struct roll){.audit = census->audit, .registry = registry, .what = what};
    roll->usable = audit_read(roll->audit, registry, what, &roll->root) &&
                   array_check(census, roll->root.array, roll->root.highest, what);
    if (!roll->usable) {
        roll->root = (struct registry_root){0};
    }
}

bool roll_read(const struct roll *roll, uint64_t number, void *out)
{
    struct view *view = &roll->audit->view;
    if (number == 0 || number > roll->root.highest) {
        memset(out, 0, LINE_WORDS * sizeof(uint64_t));
        return roll->usable;
    }
    pager_read(view, array_line(view, roll->root.array, number - 1), out);
    return audit_sound(roll->audit);
}

static bool is_free(const uint64_t *words)
{
    return is_zero((const uint8_t *)(words + 1), (LINE_WORDS - 1) * sizeof *words);
}

static void check_free_list(const struct roll *roll, uint64_t free)
{
    uint64_t words[LINE_WORDS];
    uint64_t number = roll->root.first_free;
    for (; free > 0 && number != 0 && number <= roll->root.highest; free--, number = words[0]) {
        if (!roll_read(roll, number, words) || !is_free(words)) {
            break;
        }
    }
    if (free != 0 || number != 0) {
        audit_report(roll->audit, roll->registry * LINE_BYTES,
                     "%s has a free list that is not that of its free lines", roll->what);
    }
}

void roll_call(const struct roll *roll, roll_visitor *visit, void *context)
{
    struct audit *audit = roll->audit;
    uint64_t used = 0;
    bool whole = true;
    for (uint64_t number = 1; number <= roll->root.highest; number++) {
        uint64_t words[LINE_WORDS];
        uint64_t line = array_line(&audit->view, roll->root.array, number - 1);
        whole &= audit_read(audit, line, roll->what, words);
        if (!is_free(words)) {
            used++;
            visit(context, (uint32_t)number, line, words);
        }
    }
    if (whole) {
        audit_count(audit, roll->registry, "a registry's lines", roll->root.count, used);
        check_free_list(roll, roll->root.highest - used);
    }
}

void balance_open(struct balance *balance, const struct roll *roll)
{
    uint64_t size = min_u64(roll->root.highest + 1, BALANCE_CELLS);
    *balance = (struct balance){roll, audit_allocate(roll->audit, size, sizeof(uint64_t)), size};
}

void balance_add(struct balance *balance, uint64_t number, uint64_t amount)
{
    if (balance->cells != NULL && number % BALANCE_CELLS < balance->size) {
        balance->cells[number % BALANCE_CELLS] += amount * (number / BALANCE_CELLS << 32 | 1);
    }
}

void balance_close(struct balance *balance, const char *what)
{
    struct audit *audit = balance->roll->audit;
    for (uint64_t i = 0; i < balance->size && !audit->blind; i++) {
        uint64_t cell = balance->cells[i];
        if (cell == 0) {
            continue;
        }
        int64_t excess = (int32_t)cell;
        int64_t lap = excess == 0 ? 0 : ((int64_t)(cell - (uint64_t)excess) >> 32) / excess;
        uint64_t line =
            registry_line(&audit->view, balance->roll->registry, i + (uint64_t)lap * BALANCE_CELLS);
        audit_report(audit, (line != 0 ? line : balance->roll->registry) * LINE_BYTES,
                     "the count of %s is off by %" PRId64, what,
                     excess != 0 ? excess : (int64_t)cell);
    }
    free(balance->cells);
}
