/* Describes commands and their options as tables, from which parsing and --help follow. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "base/error.h"
#include "base/text.h"

struct option;
/* Stores `value`, which is NULL for a flag, in the option's field. */
typedef bool option_taker(const struct option *option, const char *value, void *field, struct error *error);

/* Adds each value that would set the field to what it is. For a flag that is set, the value is empty. */
typedef void option_printer(const struct option *option, const void *field, struct strings *values);
typedef void option_finisher(void *field);

/* Without any of these, a run option reaches an agent, may differ between arms, and is repeated in a
 * suggested command. */
enum option_restriction {
	OPTION_STAYS_ON_HOST = 1 << 0,
	OPTION_SAME_IN_ALL_ARMS = 1 << 1,
	OPTION_NOT_SUGGESTED =
		1 << 2, /* it says what to ask about the frames, and not which frames they are */
};

/* A table of these ends with a zeroed one. */
struct option {
	const char *name;
	const char *value_name; /* NULL for a flag */
	option_taker *take;
	size_t offset;
	const char *help;
	char letter;
	uint64_t min, max;          /* of a count or a duration; no maximum means no limit that matters */
	const char *const *choices; /* which the shells complete, whatever `take` is */
	size_t choice_count;
	bool takes_several;      /* values, up to the next option */
	bool has_optional_value; /* which is then given with = */
	/* For run options. */
	option_printer *print;
	option_finisher *finish; /* NULL where the field owns nothing */
	unsigned restrictions;
};

#define OPTION_CHOICES(names) .choices = (names), .choice_count = sizeof(names) / sizeof((names)[0])

/*
 * The field's type: bool, const char *, struct strings, uint64_t, int64_t, double, struct count_range, an
 * enum, and a bit a choice.
 */
option_taker option_flag, option_text, option_list, option_count, option_duration, option_percent,
	option_range, option_choice, option_choice_set;

struct option_group {
	const char *title;
	const struct option *options;
	size_t offset; /* of the group's struct in the command's settings */
};

struct command {
	const char *name;
	const char *summary;
	const char *operands;
	const char *description;
	const struct option_group *groups; /* ends with a zeroed one */
	bool takes_target;                 /* the first operand then ends the options */
	/* Gets the arguments after the command's name, and returns the exit code. */
	int (*run)(char **arguments);
};

bool options_parse(const struct command *command, char **arguments, void *settings, struct strings *operands,
                   struct error *error);
/* Parses the arguments of a command that takes no operands. */
bool options_parse_alone(const struct command *command, char **arguments, void *settings,
                         struct error *error);
/* The first option whose value differs between two lists of arguments that options_parse() has taken, or
 * NULL. */
const struct option *options_find_difference(const struct command *command, char **one, char **other,
                                             bool (*may_differ)(const struct option *option));
/*
 * Moves each use of the option with that name, with its value, from `words` to `taken`. Returns whether there
 * was one. *value, unless that is NULL, then points to the last one's value in `taken`.
 */
bool options_extract(const struct command *command, const char *name, struct strings *words,
                     struct strings *taken, const char **value);
bool options_ask_for_help(const struct command *command, char **arguments);
