/* For the few functions that the compiler would leave as calls on the path of every lookup. */
#ifndef TAGS_INLINE_H
#define TAGS_INLINE_H

/* With link-time optimization, this reaches callers in other files. */
#define ALWAYS_INLINE inline __attribute__((always_inline))

#endif
