#include "host/x11/x11.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <xcb/xcbext.h>

#include "base/memory.h"
#include "base/text.h"

enum {
	COOKIE_BYTES = 16,
	TIMEOUT_MS = 200,
	CONNECT_TIMEOUT_S = 5
};

/* xcb waits for ever on a server that has hung, so a thread does that. Whoever is done last frees this. */
struct attempt {
	char *name;
	char cookie[COOKIE_BYTES];
	bool has_cookie;
	int screen;
	xcb_connection_t *connection;
	_Atomic bool one_is_done;
};

static void leave_attempt(struct attempt *attempt)
{
	if (!atomic_exchange(&attempt->one_is_done, true))
		return;
	if (attempt->connection)
		xcb_disconnect(attempt->connection);
	free(attempt->name);
	free(attempt);
}

static void *make_attempt(void *self)
{
	static char method[] = "MIT-MAGIC-COOKIE-1";
	struct attempt *attempt = self;
	xcb_auth_info_t authority = {.namelen = sizeof(method) - 1,
	                             .name = method,
	                             .datalen = COOKIE_BYTES,
	                             .data = attempt->cookie};
	attempt->connection = xcb_connect_to_display_with_auth_info(
		attempt->name, attempt->has_cookie ? &authority : NULL, &attempt->screen);
	leave_attempt(attempt);
	return NULL;
}

static xcb_connection_t *connect_in_time(const char *name, const unsigned char *cookie, int *screen)
{
	struct attempt *attempt = memory_zeroed(1, sizeof(*attempt));
	xcb_connection_t *connection = NULL;
	struct timespec deadline;
	pthread_t thread;
	*attempt = (struct attempt){.name = string_copy(name), .has_cookie = cookie != NULL};
	if (cookie)
		memcpy(attempt->cookie, cookie, COOKIE_BYTES);
	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += CONNECT_TIMEOUT_S;
	if (pthread_create(&thread, NULL, make_attempt, attempt) != 0) {
		attempt->one_is_done = true;
	} else if (pthread_timedjoin_np(thread, NULL, &deadline) != 0) {
		pthread_detach(thread);
	} else {
		connection = attempt->connection;
		*screen = attempt->screen;
		attempt->connection = NULL;
	}
	leave_attempt(attempt);
	return connection;
}

bool x11_connect(struct x11 *x11, const char *name, const unsigned char *cookie)
{
	int number = 0;
	*x11 = (struct x11){0};
	if (name && *name)
		x11->connection = connect_in_time(name, cookie, &number);
	if (!x11->connection || xcb_connection_has_error(x11->connection)) {
		x11_disconnect(x11);
		return false;
	}
	xcb_screen_iterator_t screens = xcb_setup_roots_iterator(xcb_get_setup(x11->connection));
	for (; number > 0; number--)
		xcb_screen_next(&screens);
	x11->root = screens.data->root;
	return true;
}

void x11_disconnect(struct x11 *x11)
{
	if (x11->connection)
		xcb_disconnect(x11->connection);
	*x11 = (struct x11){0};
}

bool x11_answers(const struct x11 *x11)
{
	xcb_connection_t *c = x11->connection;
	void *reply = NULL;
	if (!c || xcb_connection_has_error(c))
		return false;
	unsigned request = xcb_get_input_focus(c).sequence;
	xcb_flush(c);
	while (poll(&(struct pollfd){xcb_get_file_descriptor(c), POLLIN, 0}, 1, TIMEOUT_MS) > 0) {
		if (xcb_poll_for_reply(c, request, &reply, NULL)) {
			free(reply);
			return !xcb_connection_has_error(c);
		}
	}
	xcb_discard_reply(c, request);
	return false;
}

bool x11_is_local(const struct x11 *x11)
{
	int domain = 0;
	socklen_t size = sizeof(domain);
	if (!x11->connection)
		return false;
	if (getsockopt(xcb_get_file_descriptor(x11->connection), SOL_SOCKET, SO_DOMAIN, &domain, &size) != 0)
		return false;
	return domain == AF_UNIX;
}

bool x11_has(const struct x11 *x11, xcb_extension_t *extension)
{
	const xcb_query_extension_reply_t *reply =
		x11->connection ? xcb_get_extension_data(x11->connection, extension) : NULL;
	return reply && reply->present;
}

xcb_atom_t x11_atom(const struct x11 *x11, const char *name)
{
	xcb_connection_t *c = x11->connection;
	AUTO_FREE xcb_intern_atom_reply_t *reply =
		xcb_intern_atom_reply(c, xcb_intern_atom(c, false, (uint16_t)strlen(name), name), NULL);
	return reply ? reply->atom : XCB_ATOM_NONE;
}
