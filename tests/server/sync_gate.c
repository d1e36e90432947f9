/*
 * Preloaded into a server, so that a test decides when its syncs end. They follow three files in
 * $SYNC_CONTROL: each sync adds a byte to `begun`, waits while `closed` exists, and then fails if
 * `broken` does.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int fdatasync(int fildes)
{
    const char *path = getenv("SYNC_CONTROL");
    int control = path != NULL ? open(path, O_PATH | O_DIRECTORY) : -1;
    int log = openat(control, "begun", O_WRONLY | O_CREAT | O_APPEND, 0600);
    if (write(log, ".", 1) != 1) {
        abort();
    }
    close(log);
    while (faccessat(control, "closed", F_OK, 0) == 0) {
        usleep(2000);
    }
    int is_broken = faccessat(control, "broken", F_OK, 0) == 0;
    close(control);
    errno = EIO;
    return is_broken ? -1 : (int)syscall(SYS_fdatasync, fildes);
}
