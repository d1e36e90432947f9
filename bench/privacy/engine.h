/* What the roles ask of a store of personal data. An engine that meets an error calls fail. */
#ifndef BENCH_PRIVACY_ENGINE_H
#define BENCH_PRIVACY_ENGINE_H

#include "privacy/record.h"

/* The records of a subject, or else those of a purpose. */
struct selection {
    const char *subject;
    const char *purpose;
};

/* Is shown an event of the log. `subject` and `key` are NULL in one that is about no record. */
typedef void event_visitor(const char *subject, const char *key);

/* Each call is one transaction, which survives a kill. Reads return the digest of their result. */
struct records_engine {
    const char *name;
    void (*create)(const char *path);
    void (*insert)(const struct record *records, size_t count);
    void (*loaded)(void); /* may be NULL */

    uint64_t (*read)(const char *key);
    void (*update)(const struct pair *pair);
    void (*remove)(const char *key);

    /* Values that are read by purpose are read for it, so records that object are left out. */
    uint64_t (*find)(struct selection selection, bool with_values);

    /* Both return the number of records. An erasure is durable, and has zeroed them. */
    uint64_t (*set_objection)(struct selection selection, const char *objection);
    uint64_t (*erase)(const char *subject);

    /* From then on, `find` by subject logs each record, and `read_log` logs itself. */
    void (*start_log)(void);
    void (*read_log)(uint32_t last, event_visitor *visit);

    /* Makes all durable, and what was deleted zero. */
    void (*sync)(void);
    void (*close)(void);
};

extern const struct records_engine tagkv_records;
extern const struct records_engine sqlite_records;

#endif
