#include "base/bits.h"
#include "heap/array.h"
#include "heap/heap_check.h"

struct walk {
    struct census *census;
    uint64_t used;
    const char *what;
};

static void check_spare_lines(const struct walk *walk, uint64_t page, uint64_t first)
{
    struct audit *audit = walk->census->audit;
    for (uint64_t i = walk->used - min_u64(walk->used, first); i < PAGE_LINES; i++) {
        uint64_t words[LINE_WORDS];
        audit_read(audit, page + i, walk->what, words);
        if (!is_zero((const uint8_t *)words, sizeof words)) {
            audit_report(audit, (page + i) * LINE_BYTES, "%s is not zero past its end", walk->what);
        }
    }
}

/* The page holds, or leads to, the `reach` lines from index `first` on. */
static bool check_page(const struct walk *walk, uint64_t page, uint64_t first, uint64_t reach)
{
    struct audit *audit = walk->census->audit;
    if (!census_claim_lines(walk->census, page, PAGE_ORDER, walk->what)) {
        return false;
    }
    if (reach == PAGE_LINES) {
        check_spare_lines(walk, page, first);
        return true;
    }
    bool whole = true;
    for (uint64_t line = page; line < page + PAGE_LINES; line++) {
        uint64_t children[LINE_WORDS];
        bool sound = audit_read(audit, line, walk->what, children);
        for (unsigned i = 0; i < LINE_WORDS; i++, first += reach / FAN_OUT) {
            if (children[i] != 0) {
                whole &= check_page(walk, children[i], first, reach / FAN_OUT);
            } else if (first < walk->used && whole) {
                whole = sound && audit_broken(audit, line * LINE_BYTES, walk->what, "lacks a page");
            }
        }
    }
    return whole;
}

bool array_check(struct census *census, uint64_t array, uint64_t used, const char *what)
{
    struct walk walk = {census, used, what};
    uint64_t top = array >> HEIGHT_BITS;
    if (used > (array == 0 ? 0 : capacity_of(array))) {
        return audit_broken(census->audit, top * LINE_BYTES, what, "is too short");
    }
    return array == 0 || check_page(&walk, top, 0, capacity_of(array));
}
