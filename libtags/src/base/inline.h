/* For the few functions on the path of every lookup whose inlining the compiler misjudges. */
#ifndef TAGS_INLINE_H
#define TAGS_INLINE_H

/* With link-time optimization, this reaches callers in other files. */
#define ALWAYS_INLINE inline __attribute__((always_inline))

/* Keeps what is long or rare out of a flattened caller. */
#define NEVER_INLINE __attribute__((noinline))

#endif
