/* Hands the channel's descriptor to programs in a container. Only processes of framelab's own user get it. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

struct channel_socket {
	char *name; /* NULL in zeroed storage */
	int listener;
	int handed_fd;
	pthread_t thread;
};

/*
 * The storage must stay where it is until channel_socket_finish(). The socket is a file in `folder`, unless
 * that is NULL. Sets errno on failure.
 */
bool channel_socket_init(struct channel_socket *server, int handed_fd, const char *folder);
/* This is safe to call on zeroed storage. */
void channel_socket_finish(struct channel_socket *server);
