#include "cli/help.h"

#include <string.h>
#include <sys/ioctl.h>

#include "base/memory.h"

enum {
	WIDEST = 100,
	NARROWEST = 30,
	/* Below this width, a text starts under its title and not beside it. */
	MIN_TWO_COLUMNS = 70,
	STACKED_COLUMN = 6,
	COMMAND_COLUMN = 19,
	OPTION_COLUMN = 29
};

static int width_of(FILE *to)
{
	struct winsize size = {0};
	if (ioctl(fileno(to), TIOCGWINSZ, &size) != 0 || !size.ws_col)
		return WIDEST;
	return MIN(MAX(size.ws_col, NARROWEST), WIDEST);
}

/* A line that begins with a blank is kept as it is, and an empty one parts paragraphs. */
static void print_wrapped(const char *text, int column, int indent, FILE *to)
{
	int width = width_of(to);
	for (const char *word = text; *word;) {
		int length = (int)strcspn(word, " \n");
		if (column > indent && column + 1 + length > width)
			column = fprintf(to, "\n") - 1;
		column += fprintf(to, "%*s%.*s", column < indent ? indent - column : column > indent, "",
		                  length, word);
		word += length;
		while (word[0] == '\n' && (word[1] == '\n' || word[1] == ' ')) {
			length = (int)strcspn(word + 1, "\n") + 1;
			fprintf(to, "%.*s", length, word);
			word += length;
			column = width;
		}
		word += strspn(word, " \n");
	}
	fputc('\n', to);
}

static void print_entry(const char *title, const char *text, int indent, FILE *to)
{
	int column = fprintf(to, "  %s", title);
	if (width_of(to) < MIN_TWO_COLUMNS)
		indent = STACKED_COLUMN;
	if (column + 1 >= indent)
		column = fprintf(to, "\n") - 1;
	print_wrapped(text, column, indent, to);
}

bool command_is_in_family(const struct command *command, const char *family)
{
	return string_starts_with(command->name, family) && command->name[strlen(family)] == ' ';
}

static void print_example(const struct listed_command *listed, FILE *to)
{
	fprintf(to, "Example: framelab %s %s\n\n", listed->command->name, listed->example);
}

void help_list_commands(const char *family, FILE *to)
{
	const struct listed_command *first = commands;
	while (family && !command_is_in_family(first->command, family))
		first++;
	print_example(first, to);
	if (!family)
		print_wrapped(HELP_PURPOSE, 0, 0, to);
	fputs("Usage: framelab COMMAND [options]\n\n", to);
	for (const struct listed_command *listed = first; listed->command; listed++) {
		if (!family || command_is_in_family(listed->command, family))
			print_entry(listed->command->name, listed->command->summary, COMMAND_COLUMN, to);
	}
	fputc('\n', to);
	print_wrapped("`framelab COMMAND --help` lists a command's options.", 0, 0, to);
	print_wrapped("Exit codes: " HELP_EXIT_CODES, 0, 0, to);
}

char *help_option_title(const struct option *option)
{
	char letter[] = {'-', option->letter, ',', ' ', '\0'};
	const char *prefix = option->letter ? letter : "";
	if (!option->value_name)
		return string_format("%s--%s", prefix, option->name);
	if (option->has_optional_value)
		return string_format("%s--%s[=%s]", prefix, option->name, option->value_name);
	return string_format("%s--%s %s", prefix, option->name, option->value_name);
}

char *help_usage(const struct command *command)
{
	return string_format("framelab %s%s%s%s", command->name, command->groups->options ? " [options]" : "",
	                     *command->operands ? " " : "", command->operands);
}

void help_describe(const struct listed_command *listed, FILE *to)
{
	const struct command *command = listed->command;
	print_example(listed, to);
	AUTO_FREE char *usage = help_usage(command);
	print_wrapped(usage, fprintf(to, "Usage:"), (int)strlen("Usage: "), to);
	fputc('\n', to);
	print_wrapped(command->description, 0, 0, to);
	for (const struct option_group *group = command->groups; group->options; group++) {
		if (group->title)
			fprintf(to, "\n%s:\n", group->title);
		for (const struct option *option = group->options; option->name; option++) {
			AUTO_FREE char *title = help_option_title(option);
			print_entry(title, option->help, OPTION_COLUMN, to);
		}
	}
}
