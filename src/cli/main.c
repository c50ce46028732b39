#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "config.h"

static const struct command *const commands[] = {&ab_command, &record_command, &watch_command,
                                                 &report_command, &doctor_command};

static void print_usage(FILE *to)
{
	fputs("framelab says whether a change made frames faster or slower, and whether to trust the "
	      "number.\n\n"
	      "Usage: framelab COMMAND [options]\n\n",
	      to);
	for (size_t i = 0; i < ARRAY_LENGTH(commands); i++)
		fprintf(to, "  %-10s%s\n", commands[i]->name, commands[i]->summary);
	fputs("\nFor example:\n"
	      "  framelab ab --headless 'glmark2 -s 640x480 -b shading' 'glmark2 -s 800x600 -b shading'\n\n"
	      "`framelab COMMAND --help` lists a command's options.\n"
	      "Exit codes: 0 done, 1 a check failed, 2 bad usage or input, 3 invalid measurement, 130 "
	      "interrupted.\n",
	      to);
}

static const struct command *find_command(const char *name, struct error *error)
{
	const char *names[ARRAY_LENGTH(commands)];
	for (size_t i = 0; i < ARRAY_LENGTH(commands); i++) {
		names[i] = commands[i]->name;
		if (strcmp(names[i], name) == 0)
			return commands[i];
	}
	const char *closest = string_closest(name, names, ARRAY_LENGTH(names));
	error_set(error, ERROR_INPUT, "there is no command \"%s\"", name);
	if (closest)
		error_hint(error, "did you mean \"%s\"?", closest);
	else
		error_hint(error, "see `framelab --help`");
	return NULL;
}

/* With one of them closed, the next file that is opened would get what was meant for it. */
static void fill_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", O_RDWR);
	}
}

int main(int count, char **arguments)
{
	struct error error;
	fill_standard_descriptors();
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	if (count < 2) {
		print_usage(stderr);
		return EXIT_BAD_INPUT;
	}
	if (strcmp(arguments[1], "--version") == 0)
		return puts("framelab " FRAMELAB_VERSION) < 0 ? EXIT_INVALID : EXIT_DONE;
	bool helps = !strcmp(arguments[1], "help") || !strcmp(arguments[1], "--help") ||
	             !strcmp(arguments[1], "-h");
	if (helps && count == 2) {
		print_usage(stdout);
		return EXIT_DONE;
	}
	const struct command *command = find_command(arguments[helps ? 2 : 1], &error);
	if (!command)
		return output_error(&error);
	if (helps || options_ask_for_help(command, arguments + 2)) {
		options_print_help(command, stdout);
		return EXIT_DONE;
	}
	return command->run(arguments + 2);
}
