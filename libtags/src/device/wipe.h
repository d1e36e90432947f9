/* A file that loses its last name gives its blocks back as they are, so they are zeroed first. */
#ifndef TAGS_WIPE_H
#define TAGS_WIPE_H

/* Zeroes and syncs an open file, unless it still has a name. Returns 0 or an errno. */
int wipe_if_nameless(int fd);

#endif
