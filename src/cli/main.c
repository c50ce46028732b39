#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/invocation.h"
#include "base/memory.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "config.h"

/* Those whose names have two words are a family, such as `trace`. */
static const struct command *const commands[] = {
	&ab_command,
	&record_command,
	&sweep_command,
	&diagnose_command,
	&watch_command,
	&report_command,
	&compare_command,
	&doctor_command,
	&trace_slices_command,
	&trace_frames_command,
	&trace_diff_command,
	&trace_merge_command,
	&trace_convert_command,
	&trace_sql_command,
	&image_diff_command,
	&suite_list_command,
	&suite_check_command,
	&suite_run_command,
	&suite_calibrate_command,
	&suite_gate_command,
	&bisect_command,
	&history_add_command,
	&history_show_command,
	&ci_init_command,
	&ci_admit_command,
	&agent_command,
};

static bool is_in_family(const struct command *command, const char *family)
{
	return string_starts_with(command->name, family) && command->name[strlen(family)] == ' ';
}

static bool is_family(const char *word)
{
	for (size_t i = 0; word && i < ARRAY_LENGTH(commands); i++) {
		if (is_in_family(commands[i], word))
			return true;
	}
	return false;
}

/* `family` may be NULL. */
static void print_usage(FILE *to, const char *family)
{
	if (!family)
		fputs("framelab says whether a change made frames faster or slower, and whether to trust the "
		      "number.\n\n",
		      to);
	fputs("Usage: framelab COMMAND [options]\n\n", to);
	for (size_t i = 0; i < ARRAY_LENGTH(commands); i++) {
		if (!family || is_in_family(commands[i], family))
			fprintf(to, "  %-17s%s\n", commands[i]->name, commands[i]->summary);
	}
	if (!family)
		fputs("\nFor example:\n"
		      "  framelab ab --headless 'glmark2 -s 640x480 -b shading' 'glmark2 -s 800x600 -b "
		      "shading'\n",
		      to);
	fputs("\n`framelab COMMAND --help` lists a command's options.\n"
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

static bool asks_for_help(const char *word)
{
	return string_equal(word, "help") || string_equal(word, "--help") || string_equal(word, "-h");
}

int main(int count, char **arguments)
{
	struct error error;
	fill_standard_descriptors();
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	char **words = arguments + (count > 0);
	invocation_set(words);
	if (string_equal(*words, "--version"))
		return puts("framelab " FRAMELAB_VERSION) < 0 ? EXIT_INVALID : EXIT_DONE;
	bool helps = asks_for_help(*words);
	words += helps;
	const char *family = is_family(*words) ? *words++ : NULL;
	if (family && asks_for_help(*words)) {
		helps = true;
		words++;
	}
	if (!*words) {
		print_usage(helps ? stdout : stderr, family);
		return helps ? EXIT_DONE : EXIT_BAD_INPUT;
	}
	AUTO_FREE char *name = family ? string_format("%s %s", family, *words) : string_copy(*words);
	const struct command *command = find_command(name, &error);
	if (!command)
		return output_error(&error);
	if (helps || options_ask_for_help(command, words + 1)) {
		options_print_help(command, stdout);
		return EXIT_DONE;
	}
	return command->run(words + 1);
}
