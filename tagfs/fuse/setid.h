/*
 * Clearing set-id bits when a file is changed. If the kernel is left to do that, it asks for the
 * file's security.capability before every write, which doubles a write's round trips. With
 * FUSE_HANDLE_KILLPRIV_V2 it asks once, and marks the requests that must clear the bits.
 *
 * libfuse before 3.17 neither offers that nor passes the marks on, so this reads and amends the
 * messages as they cross /dev/fuse.
 */
#ifndef TAGFS_FUSE_SETID_H
#define TAGFS_FUSE_SETID_H

#include "fuse/volume.h"

/* For a session that is mounted and has not read a request. If it fails, the kernel carries on. */
void setid_take_over(struct fuse_session *session);

/* Clears the bits if the request being served must. Call it before making the change. */
int setid_clear_if_due(fuse_req_t request, fuse_ino_t node);

#endif
