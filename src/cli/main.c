#include <fcntl.h>
#include <jansson.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/invocation.h"
#include "base/memory.h"
#include "cli/help.h"
#include "cli/output.h"
#include "config.h"
#include "process/process.h"

static bool is_family(const char *word)
{
	for (const struct listed_command *listed = commands; word && listed->command; listed++) {
		if (command_is_in_family(listed->command, word))
			return true;
	}
	return false;
}

static const struct listed_command *find_command(const char *name, struct error *error)
{
	struct strings names = {0};
	for (const struct listed_command *listed = commands; listed->command; listed++) {
		if (strcmp(listed->command->name, name) == 0)
			return listed;
	}
	for (const struct listed_command *listed = commands; listed->command; listed++)
		strings_add(&names, listed->command->name);
	const char *closest = string_closest(name, (const char *const *)names.items, names.count);
	error_set(error, ERROR_INPUT, "there is no command \"%s\"", name);
	if (closest)
		error_hint(error, "did you mean \"%s\"?", closest);
	else
		error_hint(error, "see `framelab --help`");
	strings_finish(&names);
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

static void end_for_lack_of_memory(void)
{
	fputs("  hint: files are read into memory whole, and probes keep their rows there; raise the limit, "
	      "or use a smaller file or a shorter run\n",
	      stderr);
	_exit(EXIT_BAD_INPUT);
}

/* Jansson would go on without the value, or blame the document. */
static void *allocate_for_json(size_t size)
{
	return memory_resize(NULL, size, 1);
}

int main(int count, char **arguments)
{
	struct error error;
	fill_standard_descriptors();
	process_raise_descriptor_limit();
	memory_on_exhaustion(end_for_lack_of_memory);
	json_set_alloc_funcs(allocate_for_json, free);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	char **words = arguments + (count > 0);
	invocation_set(words);
	if (string_equal(*words, "--version")) {
		puts("framelab " FRAMELAB_VERSION);
		return output_flush();
	}
	bool helps = asks_for_help(*words);
	if (helps)
		words++;
	const char *family = is_family(*words) ? *words : NULL;
	if (family)
		words++;
	if (family && asks_for_help(*words)) {
		helps = true;
		words++;
	}
	if (!*words) {
		help_list_commands(family, helps ? stdout : stderr);
		return helps ? output_flush() : EXIT_BAD_INPUT;
	}
	AUTO_FREE char *name = family ? string_format("%s %s", family, *words) : string_copy(*words);
	const struct listed_command *listed = find_command(name, &error);
	if (!listed)
		return output_error(&error);
	if (helps || options_ask_for_help(listed->command, words + 1)) {
		help_describe(listed, stdout);
		return output_flush();
	}
	return listed->command->run(words + 1);
}
