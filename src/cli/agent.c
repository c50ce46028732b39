#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "agent/agent.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "cli/commands.h"
#include "cli/output.h"

struct settings {
	const char *port;
};

static int serve(char **arguments)
{
	struct settings settings = {0};
	struct error error;
	struct termios before;
	if (!options_parse_alone(&agent_command, arguments, &settings, &error))
		return output_error(&error);
	AUTO_CLOSE int in = settings.port ? open(settings.port, O_RDWR | O_CLOEXEC | O_NOCTTY)
	                                  : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3);
	if (in < 0) {
		error_set(&error, ERROR_INPUT, "cannot open %s: %s",
		          settings.port ? settings.port : "standard input", strerror(errno));
		return output_error(&error);
	}
	AUTO_CLOSE int out = fcntl(settings.port ? in : STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
	bool is_terminal = tcgetattr(in, &before) == 0;
	if (is_terminal && !settings.port) {
		error_set(&error, ERROR_INPUT, "the agent talks to another framelab, and not to a terminal");
		error_hint(&error, "run `framelab record --via 'ssh -T HOST' -- PROGRAM` on the other "
		                   "machine, or name a port with --serial");
		return output_error(&error);
	}
	struct termios raw = before;
	if (is_terminal) {
		cfmakeraw(&raw);
		tcsetattr(in, TCSANOW, &raw);
	}
	signal(SIGPIPE, SIG_IGN);
	interrupt_install();
	agent_serve(in, out, settings.port != NULL);
	if (is_terminal)
		tcsetattr(in, TCSANOW, &before);
	return interrupt_count() ? EXIT_INTERRUPTED : EXIT_DONE;
}

static const struct option own_options[] = {
	{"serial", "PORT", option_text, offsetof(struct settings, port),
         "Serve on this port, such as /dev/vport0p1, one host after another."},
	{0},
};

const struct command agent_command = {
	.name = "agent",
	.summary = "Serve runs to a framelab on another machine",
	.operands = "",
	.description = "Serves on standard input and output, for --via. It runs whatever its host asks for, "
		       "and opens no network port.",
	.groups = (const struct option_group[]){{"Options", own_options, 0}, {0}},
	.run = serve,
};
