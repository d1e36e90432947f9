/* What the validators share: a view that goes on after damage, and somewhere to send findings. */
#ifndef TAGS_AUDIT_H
#define TAGS_AUDIT_H

#include "pager/pager.h"

struct audit {
    struct view view;
    tags_reporter *report; /* or NULL */
    void *context;
    uint64_t findings;
    bool blind; /* something could not be followed, so totals and leaks would only echo that */
    bool out_of_memory;
    char first[160]; /* finding */
};

/* Reports "byte OFFSET: TEXT". */
__attribute__((cold, format(printf, 3, 4))) void audit_report(struct audit *audit, uint64_t offset,
                                                              const char *format, ...);

/* Reports that a structure cannot be followed any further. Returns false. */
__attribute__((cold)) bool audit_broken(struct audit *audit, uint64_t offset, const char *what,
                                        const char *why);

/* Reports a stored count that differs from what was found, unless the audit is blind. */
void audit_count(struct audit *audit, uint64_t line, const char *what, uint64_t stored,
                 uint64_t found);

/* Reads a line of `what`. If it is damaged, reports that and gives zeroes. */
bool audit_read(struct audit *audit, uint64_t line, const char *what, void *out);

/* Zeroed memory; or NULL, which the audit remembers. */
void *audit_allocate(struct audit *audit, size_t count, size_t size);

/* Whether the reads since the last call were sound. For those whose damage another reports. */
static inline bool audit_sound(struct audit *audit)
{
    bool sound = audit->view.status == TAGS_OK;
    audit->view.status = TAGS_OK;
    audit->blind |= !sound;
    return sound;
}

#endif
