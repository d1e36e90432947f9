#include "server/daemon.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include <tags/privacy.h>

#include "fs/process.h"
#include "harness/require.h"
#include "harness/trial.h"

enum {
    QUIET_MS = 100,
    DEFERRED_MS = 1100 /* both put off some work for up to a second */
};

static uint16_t free_port(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int probe = must(socket(AF_INET, SOCK_STREAM, 0), "make", "a socket");
    must(bind(probe, (struct sockaddr *)&address, size), "bind", "a socket");
    must(getsockname(probe, (struct sockaddr *)&address, &size), "name", "a socket");
    close(probe);
    return ntohs(address.sin_port);
}

/* What it says as it starts would be mixed with the report. */
static pid_t start_quietly(const char *const arguments[])
{
    int own = must(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0), "keep", "standard error");
    int log = must(open("log", O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600), "make", "a log");
    dup2(log, STDERR_FILENO);
    pid_t process = process_start(arguments, -1);
    dup2(own, STDERR_FILENO);
    close(log);
    close(own);
    return process;
}

static void make_certificate(void)
{
    const char *arguments[] = {"openssl", "req",      "-x509",     "-newkey", "ed25519",
                               "-nodes",  "-subj",    "/CN=bench", "-keyout", "key.pem",
                               "-out",    "cert.pem", NULL};
    process_wait(start_quietly(arguments), "openssl req");
}

static pid_t start_tagkv(const struct daemon *server)
{
    tagkv *owner;
    tags_options settings = TAGS_OPTIONS_INIT;
    settings.create = true;
    require(tagkv_open("store", &settings, &owner));
    require(
        tagkv_set_secret(owner, TAGKV_OWNER, (tags_bytes){server->secret, strlen(server->secret)}));
    if (server->setup.is_audited) {
        require(tagkv_set_policy(owner, &(tagkv_policy){.audit = TAGKV_STRICT}));
    }
    require(tagkv_close(owner));

    char address[32];
    snprintf(address, sizeof address, "127.0.0.1:%u", server->port);
    const char *arguments[10] = {"tagkv", "serve", "store", "--listen", address};
    const char **next = arguments + 5;
    if (server->setup.is_relaxed) {
        *next++ = "--relaxed";
    }
    if (server->setup.has_tls) {
        *next++ = "--tls-cert=cert.pem";
        *next++ = "--tls-key=key.pem";
    }
    return start_quietly(arguments);
}

/* It is spared snapshots, and rewriting its log, whose CPU time would be that of other processes.
 */
static pid_t start_redis(const struct daemon *server)
{
    FILE *file = fopen("redis.conf", "w");
    must(file != NULL ? 0 : -1, "make", "redis.conf");
    fprintf(file,
            "bind 127.0.0.1\nrequirepass %s\nsave \"\"\nappendonly yes\nappendfsync %s\n"
            "auto-aof-rewrite-percentage 0\n%s %u\n",
            server->secret, server->setup.is_relaxed ? "everysec" : "always",
            server->setup.has_tls ? "tls-cert-file cert.pem\ntls-key-file key.pem\n"
                                    "tls-auth-clients no\nport 0\ntls-port"
                                  : "port",
            server->port);
    must(fclose(file), "write", "redis.conf");
    return start_quietly((const char *[]){"redis-server", "./redis.conf", NULL});
}

struct daemon daemon_start(struct service setup)
{
    int home = must(open(".", O_PATH | O_CLOEXEC), "open", "the current directory");
    must(mkdir(trial_path(), 0700), "make", trial_path());
    must(chdir(trial_path()), "enter", trial_path());
    struct daemon server = {.setup = setup, .port = free_port()};
    uint64_t random[2];
    must(getentropy(random, sizeof random), "make", "a secret");
    snprintf(server.secret, sizeof server.secret, "%016" PRIx64 "%016" PRIx64, random[0],
             random[1]);
    if (setup.has_tls) {
        make_certificate();
    }
    server.process = setup.is_redis ? start_redis(&server) : start_tagkv(&server);
    must(fchdir(home), "return from", trial_path());
    close(home);
    trial_measure_daemon(server.process);
    return server;
}

void daemon_stop(const struct daemon *server)
{
    kill(server->process, SIGTERM);
    process_wait(server->process, "the server");
    trial_measure_daemon(0);
}

static double cpu_of(const struct daemon *server)
{
    clockid_t clock;
    struct timespec time;
    if (clock_getcpuclockid(server->process, &clock) != 0 || clock_gettime(clock, &time) != 0) {
        fail("the server has gone");
    }
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

double daemon_settled_cpu(const struct daemon *server, bool has_written)
{
    sleep_ms(has_written ? DEFERRED_MS - QUIET_MS : 0);
    double before = 0;
    double after = cpu_of(server);
    do {
        before = after;
        sleep_ms(QUIET_MS);
        after = cpu_of(server);
    } while ((after - before) * 1000 > 0.02 * QUIET_MS);
    return after;
}
