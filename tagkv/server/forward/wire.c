#include "forward/wire.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct header {
    uint8_t kind;
    uint8_t unused[3];
    int32_t number;
    uint32_t size;
} header;

typedef union parcel {
    struct cmsghdr alignment;
    char bytes[CMSG_SPACE(sizeof(int))];
} parcel;

/* Judges what a call returned, and moves past what it has transferred. */
static void advance(wire *link, struct iovec *left, ssize_t size, short events)
{
    if (size > 0) {
        *left = (struct iovec){(char *)left->iov_base + size, left->iov_len - (size_t)size};
    } else if (size == 0 || (errno != EAGAIN && errno != EINTR) || !link->await(link, events)) {
        link->is_broken = true;
    }
}

static bool send_all(wire *link, tags_bytes bytes, int descriptor)
{
    struct iovec left = {(void *)bytes.data, bytes.size};
    while (left.iov_len > 0 && !link->is_broken) {
        parcel control = {0};
        struct msghdr letter = {.msg_iov = &left, .msg_iovlen = 1};
        if (descriptor >= 0 && left.iov_len == bytes.size) {
            letter.msg_control = &control;
            letter.msg_controllen = sizeof control;
            control.alignment = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof descriptor),
                                                 .cmsg_level = SOL_SOCKET,
                                                 .cmsg_type = SCM_RIGHTS};
            memcpy(control.bytes + CMSG_LEN(0), &descriptor, sizeof descriptor);
        }
        advance(link, &left, sendmsg(link->socket, &letter, MSG_NOSIGNAL), POLLOUT);
    }
    return !link->is_broken;
}

static bool receive_all(wire *link, struct iovec left, int *descriptor)
{
    while (left.iov_len > 0 && !link->is_broken) {
        parcel control = {0};
        struct msghdr letter = {.msg_iov = &left, .msg_iovlen = 1};
        if (*descriptor < 0) {
            letter.msg_control = &control;
            letter.msg_controllen = CMSG_LEN(sizeof *descriptor); /* room for no second one */
        }
        ssize_t size = recvmsg(link->socket, &letter, MSG_CMSG_CLOEXEC);
        if (size > 0 && control.alignment.cmsg_type == SCM_RIGHTS &&
            control.alignment.cmsg_len == CMSG_LEN(sizeof *descriptor)) {
            memcpy(descriptor, control.bytes + CMSG_LEN(0), sizeof *descriptor);
        }
        advance(link, &left, size, POLLIN);
    }
    return !link->is_broken;
}

bool wire_send_bytes(wire *link, tags_bytes bytes)
{
    return send_all(link, bytes, -1);
}

bool wire_send(wire *link, message sent)
{
    header head = {
        .kind = (uint8_t)sent.kind, .number = sent.number, .size = (uint32_t)sent.payload.size};
    return send_all(link, (tags_bytes){&head, sizeof head}, sent.descriptor) &&
           wire_send_bytes(link, sent.payload);
}

static bool receive_payload(wire *link, size_t size, message *received)
{
    if (link->inbox == NULL) {
        link->inbox = malloc(WIRE_MAX_PAYLOAD + 1);
    }
    if (link->inbox == NULL || size > WIRE_MAX_PAYLOAD) {
        link->is_broken = true;
        return false;
    }
    link->inbox_used = size > link->inbox_used ? size : link->inbox_used;
    link->inbox[size] = '\0';
    received->payload = (tags_bytes){link->inbox, size};
    return receive_all(link, (struct iovec){link->inbox, size}, &received->descriptor);
}

bool wire_receive(wire *link, message *received)
{
    header head = {0};
    *received = (message){.descriptor = -1};
    if (receive_all(link, (struct iovec){&head, sizeof head}, &received->descriptor) &&
        receive_payload(link, head.size, received)) {
        received->kind = head.kind;
        received->number = head.number;
        return true;
    }
    if (received->descriptor >= 0) {
        close(received->descriptor);
    }
    return false;
}

void wire_free(wire *link)
{
    if (link->inbox != NULL) {
        explicit_bzero(link->inbox, link->inbox_used);
    }
    free(link->inbox);
    link->inbox = NULL;
}
