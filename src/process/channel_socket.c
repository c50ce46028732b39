#include "process/channel_socket.h"

#include <inttypes.h>
#include <sys/random.h>

#include "base/file.h"
#include "base/thread.h"
#include "wire/attach.h"

/* The kernel gives the id as framelab's own namespace knows it, whatever the container calls that user. */
static bool is_own_user(int connection)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);
	if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
		return false;
	return peer.uid == geteuid();
}

static void send_descriptor(int connection, int fd)
{
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof(int))];
	} control = {0};
	char byte = 0;
	struct msghdr message = {.msg_iov = &(struct iovec){.iov_base = &byte, .iov_len = 1},
	                         .msg_iovlen = 1,
	                         .msg_control = &control,
	                         .msg_controllen = sizeof(control)};
	control.header.cmsg_len = CMSG_LEN(sizeof(fd));
	control.header.cmsg_level = SOL_SOCKET;
	control.header.cmsg_type = SCM_RIGHTS;
	memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
	sendmsg(connection, &message, MSG_NOSIGNAL | MSG_DONTWAIT);
}

static void *serve(void *self)
{
	const struct channel_socket *server = self;
	for (;;) {
		AUTO_CLOSE int connection = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC);
		if (connection >= 0 && is_own_user(connection))
			send_descriptor(connection, server->handed_fd);
		if (connection < 0 && errno != EINTR && errno != ECONNABORTED)
			break;
	}
	/* Nobody may be left waiting for an answer. */
	shutdown(server->listener, SHUT_RDWR);
	return NULL;
}

static bool start_serving(struct channel_socket *server)
{
	struct sockaddr_un address;
	socklen_t length = wire_socket_address(server->name, &address);
	if (server->listener < 0)
		return false;
	if (bind(server->listener, (struct sockaddr *)&address, length) != 0)
		return false;
	if (listen(server->listener, SOMAXCONN) != 0)
		return false;
	return thread_start(&server->thread, serve, server);
}

static void release(struct channel_socket *server)
{
	descriptor_close(&server->listener);
	free(server->name);
	server->name = NULL;
}

bool channel_socket_init(struct channel_socket *server, int handed_fd, const char *folder)
{
	/* Another user must not be able to take the name first. */
	uint64_t number = 0;
	if (getrandom(&number, sizeof(number), 0) != sizeof(number))
		return false;
	char *name = folder ? path_join(folder, "socket") : string_format("framelab-%016" PRIx64, number);
	*server = (struct channel_socket){.name = name,
	                                  .listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0),
	                                  .handed_fd = handed_fd};
	if (start_serving(server))
		return true;
	release(server);
	return false;
}

void channel_socket_finish(struct channel_socket *server)
{
	if (!server->name)
		return;
	shutdown(server->listener, SHUT_RDWR);
	pthread_join(server->thread, NULL);
	release(server);
}
