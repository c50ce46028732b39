#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/writing.h"
#include "cli/completions.h"
#include "cli/help.h"
#include "cli/output.h"
#include "config.h"

/* Adds the text as one line of roff. */
static void add_roff(struct text *page, const char *text)
{
	text_add(page, "\\&");
	for (const char *at = text; *at; at++) {
		const char *special = NULL;
		if (*at == '\\')
			special = "\\e";
		else if (*at == '-')
			special = "\\-";
		else if (*at == '\'')
			special = "\\(aq";
		else if (*at == '`')
			special = "\\(ga";
		if (special)
			text_add(page, special);
		else
			text_add_char(page, *at);
	}
	text_add_char(page, '\n');
}

/* As in --help, a line that begins with a blank is kept as it is, and an empty one parts paragraphs. */
static void add_description(struct text *page, const char *description)
{
	AUTO_FREE char *lines = string_copy(description);
	text_add(page, ".SH DESCRIPTION\n");
	for (char *rest = lines, *line; (line = strsep(&rest, "\n"));) {
		const char *request = "";
		if (!*line)
			request = ".PP\n";
		else if (*line == ' ')
			request = ".nf\n";
		text_add(page, request);
		if (*line)
			add_roff(page, line);
		text_add(page, *line == ' ' ? ".fi\n" : "");
	}
}

static void add_part(struct text *page, const char *request, const char *text)
{
	text_printf(page, "%s\n", request);
	add_roff(page, text);
}

static void begin_page(struct text *page, const char *name, const char *summary, const char *synopsis)
{
	text_printf(page,
	            ".TH %s 1 \"\" \"framelab " FRAMELAB_VERSION "\"\n.nh\n.ad l\n.SH NAME\n%s \\- %s\n",
	            name, name, summary);
	add_part(page, ".SH SYNOPSIS", synopsis);
}

static char *page_name(const struct command *command)
{
	AUTO_FREE char *joined = string_substitute(command->name, " ", "-");
	return string_format("framelab-%s", joined);
}

static void add_command_page(struct text *page, const struct listed_command *listed)
{
	const struct command *command = listed->command;
	AUTO_FREE char *name = page_name(command);
	AUTO_FREE char *synopsis = help_usage(command);
	AUTO_FREE char *example = string_format("framelab %s %s", command->name, listed->example);
	begin_page(page, name, command->summary, synopsis);
	add_description(page, command->description);
	add_part(page, ".SH EXAMPLE", example);
	text_add(page, command->groups->options ? ".SH OPTIONS\n" : "");
	for (const struct option_group *group = command->groups; group->options; group++) {
		if (group->title)
			text_printf(page, ".SS %s\n", group->title);
		for (const struct option *option = group->options; option->name; option++) {
			AUTO_FREE char *title = help_option_title(option);
			add_part(page, ".TP\n.B", title);
			add_roff(page, option->help);
		}
	}
	add_part(page, ".SH EXIT STATUS", HELP_EXIT_CODES);
	text_add(page, ".SH SEE ALSO\n.BR framelab (1)\n");
}

static void add_main_page(struct text *page)
{
	begin_page(page, "framelab", "measure and compare frame times", "framelab COMMAND [options]");
	add_description(page, HELP_PURPOSE);
	AUTO_FREE char *example = string_format("framelab %s %s", commands->command->name, commands->example);
	add_part(page, ".SH EXAMPLE", example);
	text_add(page, ".SH COMMANDS\n");
	for (const struct listed_command *listed = commands; listed->command; listed++) {
		AUTO_FREE char *name = page_name(listed->command);
		text_printf(page, ".TP\n.BR %s (1)\n", name);
		add_roff(page, listed->command->summary);
	}
	add_part(page, ".SH EXIT STATUS", HELP_EXIT_CODES);
}

/* Empties the text. */
static bool save(const char *folder, const char *relative, struct text *text, struct error *error)
{
	AUTO_FREE char *path = path_join(folder, relative);
	AUTO_FREE char *parent = path_parent(path);
	bool is_saved = folder_make_with_parents(parent, error);
	if (is_saved)
		is_saved = file_replace(path, text->data, text->length, error);
	text_finish(text);
	return is_saved;
}

static bool write_all(const char *folder, struct error *error)
{
	static const struct {
		const char *path;
		void (*make)(struct text *text);
	} files[] = {{"man/man1/framelab.1", add_main_page},
	             {"bash-completion/completions/framelab", completions_for_bash},
	             {"zsh/site-functions/_framelab", completions_for_zsh},
	             {"fish/vendor_completions.d/framelab.fish", completions_for_fish}};
	struct text text = {0};
	bool is_written = true;
	for (size_t i = 0; is_written && i < ARRAY_LENGTH(files); i++) {
		files[i].make(&text);
		is_written = save(folder, files[i].path, &text, error);
	}
	for (const struct listed_command *listed = commands; is_written && listed->command; listed++) {
		AUTO_FREE char *name = page_name(listed->command);
		AUTO_FREE char *path = string_format("man/man1/%s.1", name);
		add_command_page(&text, listed);
		is_written = save(folder, path, &text, error);
	}
	return is_written;
}

static int write_manual(char **arguments)
{
	struct strings operands = {0};
	struct error error;
	bool is_written = options_parse(&manual_command, arguments, &error, &operands, &error);
	if (is_written && operands.count != 1)
		is_written =
			error_set(&error, ERROR_INPUT, "manual takes one folder, such as ~/.local/share");
	if (is_written)
		is_written = write_all(operands.items[0], &error);
	strings_finish(&operands);
	return is_written ? EXIT_DONE : output_error(&error);
}

const struct command manual_command = {
	.name = "manual",
	.summary = "Write the man pages and the shell completions",
	.operands = "FOLDER",
	.description = "Writes them below a data folder, where man, bash and fish look; zsh needs its "
		       "zsh/site-functions in fpath. An installation has them already.",
	.groups = (const struct option_group[]){{0}},
	.run = write_manual,
};
