#include "agent/agent.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/units.h"
#include "formats/json/json.h"
#include "model/result_kinds.h"
#include "process/scratch.h"

#define SENDING_PERIOD_NS (250 * MILLISECOND_NS)
/* A host pings four times a second while a program runs. A parked one waits for the other arms. */
#define RUNNING_TIMEOUT_NS (30 * SECOND_NS)
#define PARKED_TIMEOUT_NS (3600 * SECOND_NS)
/* After this, the start of a message is what a host left when it went. */
#define PARTIAL_TIMEOUT_NS (2 * SECOND_NS)

enum {
	TICK_MS = 100
};

/* These are sent as they grow, so that a lost connection keeps them. */
static const char *const growing_files[] = {"frames.csv", "host.csv", "window.csv", "output.log"};

struct agent {
	struct link host, worker;
	pid_t pid; /* the worker's, or 0 */
	struct scratch folder;
	off_t sent_bytes[ARRAY_LENGTH(growing_files)];
	ino_t inodes[ARRAY_LENGTH(growing_files)];
	off_t result_bytes;
	bool is_running;
	int64_t heard_ns, sent_ns;
};

/* A part without bytes begins the file anew. Returns how far it has been sent. */
static off_t send_file(const struct agent *agent, const char *name, off_t offset)
{
	AUTO_FREE char *path = path_join(agent->folder.path, name);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
	size_t head = strlen(name) + 1;
	AUTO_FREE char *part = memory_zeroed(head + LINK_FILE_PART_BYTES, 1);
	memcpy(part, name, head);
	if (fd < 0)
		return offset;
	if (offset == 0 && !link_send(&agent->host, LINK_FILE, part, head))
		return offset;
	for (;;) {
		ssize_t got = pread(fd, part + head, LINK_FILE_PART_BYTES, offset);
		if (got <= 0)
			return offset;
		offset += got;
		if (!link_send(&agent->host, LINK_FILE, part, head + (size_t)got))
			return offset;
	}
}

static void send_growth(struct agent *agent)
{
	/* recording.json is replaced whenever a stream has described itself. */
	struct stat status;
	AUTO_FREE char *path = path_join(agent->folder.path, RECORDING_JSON);
	if (stat(path, &status) == 0 && status.st_size != agent->result_bytes)
		agent->result_bytes = send_file(agent, RECORDING_JSON, 0);
	for (size_t i = 0; i < ARRAY_LENGTH(growing_files); i++) {
		/* --frames-from replaces frames.csv. */
		AUTO_FREE char *growing = path_join(agent->folder.path, growing_files[i]);
		ino_t inode = stat(growing, &status) == 0 ? status.st_ino : 0;
		agent->sent_bytes[i] = send_file(agent, growing_files[i],
		                                 inode == agent->inodes[i] ? agent->sent_bytes[i] : 0);
		agent->inodes[i] = inode;
	}
	agent->sent_ns = monotonic_ns();
}

static void send_rest(struct agent *agent)
{
	struct strings paths = {0};
	send_growth(agent);
	folder_glob(agent->folder.path, "{*,*/*}", &paths);
	for (size_t i = 0; i < paths.count; i++) {
		const char *name = path_within(agent->folder.path, paths.items[i]);
		if (name && link_allows_file(name) &&
		    !strings_contain(&(struct strings){.items = (char **)growing_files,
		                                       .count = ARRAY_LENGTH(growing_files)},
		                     name))
			send_file(agent, name, 0);
	}
	strings_finish(&paths);
}

/* The program's keeper ends it when the worker has gone. */
static void end_run(struct agent *agent)
{
	if (agent->pid) {
		kill(agent->pid, SIGKILL);
		waitpid(agent->pid, NULL, 0);
		close(agent->worker.in_fd);
	}
	scratch_finish(&agent->folder);
	link_finish(&agent->worker);
	*agent = (struct agent){.host = agent->host, .heard_ns = agent->heard_ns};
}

static void refuse(struct agent *agent, const char *what, const char *why)
{
	AUTO_FREE char *message = string_format("%s: %s", what, why);
	link_send_json(&agent->host, LINK_ERROR, json_pack("{s:o}", "message", json_text(message)));
	end_run(agent);
}

static void begin_run(struct agent *agent, const struct link_message *message)
{
	struct error error;
	int ends[2];
	end_run(agent);
	if (!scratch_init(&agent->folder, "framelab-agent-", &error)) {
		refuse(agent, "the run has no temporary folder", error.message);
		return;
	}
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
		refuse(agent, "cannot make a socket", strerror(errno));
		return;
	}
	pid_t pid = fork();
	if (pid == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		close(ends[0]);
		close(agent->host.in_fd);
		close(agent->host.out_fd);
		interrupt_install();
		worker_serve(&(struct link){.in_fd = ends[1], .out_fd = ends[1]}, link_json(message),
		             agent->folder.path);
		_exit(0);
	}
	int reason = errno;
	close(ends[1]);
	agent->pid = MAX(pid, 0);
	agent->worker = (struct link){.in_fd = ends[0], .out_fd = ends[0]};
	if (pid < 0) {
		close(ends[0]);
		refuse(agent, "cannot start a process", strerror(reason));
	}
}

static void handle_message(struct agent *agent, const struct link_message *message)
{
	if (message->type == LINK_HELLO || message->type == LINK_PING) {
		json_t *asked = link_json(message);
		if (message->type == LINK_HELLO)
			end_run(agent);
		link_send_json(&agent->host, message->type,
		               json_pack("{s:I, s:i, s:I}", "token", (json_int_t)link_number(asked, "token"),
		                         "version", LINK_VERSION, "time_ns", (json_int_t)monotonic_ns()));
		json_decref(asked);
	} else if (message->type == LINK_RUN) {
		begin_run(agent, message);
	} else if (agent->pid && message->type == LINK_STOP) {
		kill(agent->pid, SIGINT);
	} else if (agent->pid && (message->type == LINK_TURN || message->type == LINK_CONCLUDE)) {
		agent->is_running = true;
		link_send(&agent->worker, message->type, message->bytes, message->length);
	}
}

static void read_from_worker(struct agent *agent)
{
	struct link_message message;
	if (!link_read(&agent->worker))
		refuse(agent, "the run was cut short", "its process has crashed or was killed");
	while (agent->pid && link_next(&agent->worker, &message)) {
		if (message.type == LINK_DONE)
			send_rest(agent);
		agent->is_running = agent->is_running && message.type == LINK_PROGRESS;
		link_send(&agent->host, message.type, message.bytes, message.length);
		if (message.type == LINK_DONE || message.type == LINK_ERROR)
			end_run(agent);
	}
}

static bool read_from_host(struct agent *agent)
{
	struct link_message message;
	if (monotonic_ns() - agent->heard_ns > PARTIAL_TIMEOUT_NS && !agent->pid)
		link_finish(&agent->host);
	if (!link_read(&agent->host))
		return false;
	agent->heard_ns = monotonic_ns();
	while (link_next(&agent->host, &message))
		handle_message(agent, &message);
	return true;
}

void agent_serve(int in_fd, int out_fd, bool is_port)
{
	struct agent agent = {.host = {.in_fd = in_fd, .out_fd = out_fd}};
	while (!interrupt_count()) {
		struct pollfd watched[] = {{in_fd, POLLIN, 0},
		                           {agent.pid ? agent.worker.in_fd : -1, POLLIN, 0}};
		pid_t polled = agent.pid;
		poll(watched, ARRAY_LENGTH(watched), TICK_MS);
		if (watched[0].revents && !read_from_host(&agent)) {
			end_run(&agent);
			link_finish(&agent.host);
			if (!is_port)
				break;
			poll(NULL, 0, TICK_MS);
		}
		if (agent.pid && agent.pid == polled && watched[1].revents)
			read_from_worker(&agent);
		if (agent.is_running && monotonic_ns() - agent.sent_ns > SENDING_PERIOD_NS)
			send_growth(&agent);
		int64_t timeout_ns = agent.is_running ? RUNNING_TIMEOUT_NS : PARKED_TIMEOUT_NS;
		if (agent.pid && monotonic_ns() - agent.heard_ns > timeout_ns)
			refuse(&agent, "the run was ended", "the host was silent for too long");
	}
	end_run(&agent);
	link_finish(&agent.host);
}
