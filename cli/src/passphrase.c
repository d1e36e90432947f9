#include "cli/passphrase.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <termios.h>
#include <unistd.h>

#include "cli/console.h"
#include "cli/escape.h"
#include "cli/report.h"

enum {
    MAX_PASSPHRASE = 1024,
    ROOM = MAX_PASSPHRASE + 3, /* for CRLF, and for one byte to show that there is more */
    ENDING_SIGNALS = 4
};

static const int ending_signals[ENDING_SIGNALS] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};
static int terminal = -1;
static struct termios terminal_before;

/* The limit alone would not stop a dump to a pipe, and the flag alone not one that root allows. */
static char *secret_room(void)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    prctl(PR_SET_DUMPABLE, 0);
    char *room = mmap(NULL, ROOM, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED) {
        return NULL;
    }
    madvise(room, ROOM, MADV_DONTDUMP);
    return room;
}

/* Reads to the end of a file, or of a terminal's line. */
static bool read_secret(int fd, const char *from, bool one_line, tags_bytes *passphrase)
{
    char *room = secret_room();
    size_t size = 0;
    ssize_t got = room == NULL ? -1 : 1;
    while (got > 0 && size < ROOM && !(one_line && size > 0 && room[size - 1] == '\n')) {
        got = TEMP_FAILURE_RETRY(console_read(fd, room + size, ROOM - size));
        size += got > 0 ? (size_t)got : 0;
    }
    if (got < 0) {
        return report("%s: cannot read the passphrase: %s", from, strerror(errno));
    }
    if (size > 0 && room[size - 1] == '\n') {
        size -= size > 1 && room[size - 2] == '\r' ? 2 : 1;
    }
    if (size == 0 || size > MAX_PASSPHRASE) {
        return report("%s: the passphrase is %s; it must have 1 to %d bytes", from,
                      size == 0 ? "empty" : "too long", MAX_PASSPHRASE);
    }
    *passphrase = (tags_bytes){room, size};
    return true;
}

bool passphrase_from_file(const char *path, tags_bytes *passphrase)
{
    int fd = console_open(path);
    if (fd < 0) {
        return report("%s: cannot read the passphrase: %s", path, strerror(errno));
    }
    bool done = read_secret(fd, path, false, passphrase);
    close(fd);
    return done;
}

tags_memo *passphrase_memo(void)
{
    _Static_assert(sizeof(tags_memo) <= ROOM, "it takes the room of a passphrase");
    static tags_memo *memo;
    if (console_borrowed() != NULL) { /* the server's guests run side by side */
        return NULL;
    }
    memo = memo != NULL ? memo : (tags_memo *)secret_room();
    return memo;
}

/* ---- The terminal ---- */

static bool find_terminal(void)
{
    if (terminal < 0) {
        terminal = open("/dev/tty", O_RDWR | O_CLOEXEC | O_NOCTTY);
    }
    return terminal >= 0 && tcgetattr(terminal, &terminal_before) == 0;
}

static void restore_and_die(int number)
{
    tcsetattr(terminal, TCSAFLUSH, &terminal_before); /* NOLINT(bugprone-signal-handler): safe */
    signal(number, SIG_DFL);
    raise(number);
}

static bool prompt(const char *words, const char *store, tags_bytes *passphrase)
{
    struct sigaction before[ENDING_SIGNALS];
    for (size_t i = 0; i < ENDING_SIGNALS; i++) {
        sigaction(ending_signals[i], NULL, &before[i]);
        if (before[i].sa_handler != SIG_IGN) {
            signal(ending_signals[i], restore_and_die);
        }
    }
    struct termios quiet = terminal_before;
    quiet.c_lflag = (quiet.c_lflag & ~(tcflag_t)ECHO) | ECHONL | ICANON;
    tcsetattr(terminal, TCSANOW, &quiet);
    dprintf(terminal, "%s for %s: ", words, excerpt_of((tags_bytes){store, strlen(store)}).text);
    bool done = read_secret(terminal, store, true, passphrase);
    /* The rest of a line that was too long must not reach the shell. */
    tcsetattr(terminal, done ? TCSANOW : TCSAFLUSH, &terminal_before);
    for (size_t i = 0; i < ENDING_SIGNALS; i++) {
        sigaction(ending_signals[i], &before[i], NULL);
    }
    return done;
}

tags_bytes passphrase_ask(const char *store)
{
    static tags_bytes answer;
    static bool asked;
    if (console_borrowed() != NULL) {
        return (tags_bytes){0}; /* the server's own is not for its guests, nor is its terminal */
    }
    if (asked) {
        return answer;
    }
    asked = true;
    if (find_terminal()) {
        prompt("Passphrase", store, &answer);
    } else {
        report("there is no terminal to ask for a passphrase on; use --passphrase-file");
    }
    return answer;
}

bool passphrase_ask_new(const char *store, const char *option, tags_bytes *passphrase)
{
    console *borrowed = console_borrowed();
    if (borrowed != NULL) {
        return borrowed->ask_passphrase(borrowed, store, option, passphrase);
    }
    tags_bytes again = {"", 0};
    if (!find_terminal()) {
        return report("there is no terminal to ask for a new passphrase on; use %s", option);
    }
    if (!prompt("New passphrase", store, passphrase) ||
        !prompt("Repeat the passphrase", store, &again)) {
        return false;
    }
    return (again.size == passphrase->size &&
            memcmp(again.data, passphrase->data, again.size) == 0) ||
           report("the two passphrases differ; nothing was changed");
}

/* What is not a number becomes a cost that the library refuses. */
uint32_t passphrase_cost(void)
{
    const char *text = secure_getenv("TAGS_PASSPHRASE_COST");
    char *end = NULL;
    unsigned long cost = text == NULL ? 0 : strtoul(text, &end, 10);
    return text == NULL || (*end == '\0' && cost < UINT32_MAX) ? (uint32_t)cost : UINT32_MAX;
}
