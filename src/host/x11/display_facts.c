#include "host/x11/display_facts.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <xcb/dpms.h>
#include <xcb/screensaver.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/words.h"
#include "host/procfs.h"
#include "host/x11/x11_windows.h"

static pid_t peer_of(int socket_fd)
{
	struct ucred peer = {0};
	socklen_t size = sizeof(peer);
	if (getsockopt(socket_fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
		return 0;
	return peer.pid;
}

static pid_t wayland_server(const struct strings *environment, const char *name)
{
	const char *folder = environment_get(environment, "XDG_RUNTIME_DIR");
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	snprintf(address.sun_path, sizeof(address.sun_path), "%s/%s", *name == '/' || !folder ? "" : folder,
	         name);
	AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (fd < 0)
		return 0;
	if (connect(fd, (struct sockaddr *)&address, sizeof(address)) != 0)
		return 0;
	return peer_of(fd);
}

/* A compositing manager owns this selection. The ids of a server on another machine mean nothing here. */
static pid_t x_compositor(const struct x11 *x11)
{
	xcb_connection_t *c = x11->connection;
	AUTO_FREE xcb_get_selection_owner_reply_t *reply = xcb_get_selection_owner_reply(
		c, xcb_get_selection_owner(c, x11_atom(x11, "_NET_WM_CM_S0")), NULL);
	return reply && reply->owner && x11_is_local(x11) ? x11_owner(x11, reply->owner) : 0;
}

/* Returns the process's arguments, separated by spaces. */
static char *command_of(pid_t pid)
{
	char line[1024] = {0};
	if (!pid || !procfs_read("/proc", pid, "cmdline", line, sizeof(line) - 1))
		return string_copy("");
	for (size_t i = 0; line[i] || line[i + 1]; i++)
		line[i] = (char)(line[i] ? line[i] : ' ');
	return string_copy(line);
}

static bool has_extension(const struct x11 *x11, const char *name)
{
	xcb_connection_t *c = x11->connection;
	if (!c)
		return false;
	AUTO_FREE xcb_query_extension_reply_t *reply =
		xcb_query_extension_reply(c, xcb_query_extension(c, (uint16_t)strlen(name), name), NULL);
	return reply && reply->present;
}

/*
 * Returns why the display counts as remote, or NULL.
 * - Remote: X over the network, a known remote desktop server or its variable, or the VNC extension.
 * - Local: a shell over ssh that draws on the machine's own screen.
 */
static char *remote_reason(const struct strings *environment, const struct x11 *x11, const char *command)
{
	static const char *const variables[] = {"XRDP_SESSION", "X2GO_SESSION", "NXSESSIONID", "VNCDESKTOP",
	                                        "CHROME_REMOTE_DESKTOP_SESSION"};
	static const char *const servers[] = {"Xvnc",      "Xtigervnc",   "Xtightvnc",  "nxagent",
	                                      "x2goagent", "Xpra",        "xpra",       "xrdp",
	                                      "waypipe",   "rdp-backend", "vnc-backend"};
	const char *display = environment_get(environment, "DISPLAY");
	if (x11->connection && !x11_is_local(x11))
		return string_format("DISPLAY=%s goes over the network, as with ssh -X", display);
	for (size_t i = 0; i < ARRAY_LENGTH(servers); i++) {
		if (strstr(command, servers[i]))
			return string_format("its server is %s", servers[i]);
	}
	for (size_t i = 0; i < ARRAY_LENGTH(variables); i++) {
		if (environment_get(environment, variables[i]))
			return string_format("%s is set", variables[i]);
	}
	return has_extension(x11, "VNC-EXTENSION") ? string_copy("the X server is a VNC server") : NULL;
}

struct display_facts display_facts_find(const struct strings *environment, const struct x11 *x11)
{
	const char *wayland = environment_get(environment, "WAYLAND_DISPLAY");
	pid_t compositor = wayland && *wayland ? wayland_server(environment, wayland) : 0;
	pid_t x_server = x11->connection ? peer_of(xcb_get_file_descriptor(x11->connection)) : 0;
	const pid_t servers[] = {compositor, x_server, x11->connection ? x_compositor(x11) : 0};
	struct display_facts facts = {0};
	for (size_t i = 0; i < ARRAY_LENGTH(servers); i++) {
		if (servers[i] && !pids_contain(&facts.servers, servers[i]))
			*ARRAY_APPEND(facts.servers.items, facts.servers.count) = servers[i];
	}
	AUTO_FREE char *command = command_of(compositor ? compositor : x_server);
	bool has_display = x11->connection || (wayland && *wayland);
	bool is_virtual = strstr(command, "Xvfb") || strstr(command, "headless");
	facts.remote_reason = has_display && !is_virtual ? remote_reason(environment, x11, command) : NULL;
	if (facts.remote_reason)
		facts.kind = DISPLAY_REMOTE;
	else if (has_display && !is_virtual)
		facts.kind = DISPLAY_LOCAL;
	else
		facts.kind = DISPLAY_HEADLESS;
	return facts;
}

void display_facts_finish(struct display_facts *facts)
{
	free(facts->remote_reason);
	pids_finish(&facts->servers);
}

double display_is_off(const struct x11 *x11)
{
	xcb_connection_t *c = x11->connection;
	double is_off = NAN;
	if (x11_has(x11, &xcb_dpms_id)) {
		AUTO_FREE xcb_dpms_info_reply_t *power = xcb_dpms_info_reply(c, xcb_dpms_info(c), NULL);
		is_off = power && power->state && power->power_level != XCB_DPMS_DPMS_MODE_ON;
	}
	if (x11_has(x11, &xcb_screensaver_id)) {
		AUTO_FREE xcb_screensaver_query_info_reply_t *saver =
			xcb_screensaver_query_info_reply(c, xcb_screensaver_query_info(c, x11->root), NULL);
		is_off = fmax(is_off, saver && saver->state == XCB_SCREENSAVER_STATE_ON);
	}
	return is_off;
}
