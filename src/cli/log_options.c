#include "cli/log_options.h"

#include "base/memory.h"
#include "formats/logs/cells.h"
#include "options/value_types.h"

static bool option_unit(const struct option *option, const char *value, void *field, struct error *error)
{
	*(double *)field = time_unit_ns(value);
	if (*(double *)field > 0)
		return true;
	return error_set(error, ERROR_INPUT, "\"%s\" is not one of ns, us, ms and s", value);
}

static bool option_decimal(const struct option *option, const char *value, void *field, struct error *error)
{
	int mark = 0;
	if (string_equal(value, "comma") || string_equal(value, ","))
		mark = ',';
	else if (string_equal(value, "point") || string_equal(value, "."))
		mark = '.';
	*(char *)field = (char)mark;
	if (mark)
		return true;
	return error_set(error, ERROR_INPUT, "\"%s\" is neither point nor comma", value);
}

static bool option_rates(const struct option *option, const char *value, void *field, struct error *error)
{
	unsigned index = 0;
	if (!option_choice(option, value, &index, error))
		return false;
	*(enum rate_kind *)field = index == 0 ? RATES_OF_FRAMES : RATES_OF_PERIODS;
	return true;
}

static bool option_revised_warmup(const struct option *option, const char *value, void *field,
                                  struct error *error)
{
	struct analysis_options *revision = field;
	revision->has_warmup = true;
	return option_count(option, value, &revision->warmup_frames, error);
}

static bool option_from(const struct option *option, const char *value, void *field, struct error *error)
{
	struct analysis_options *revision = field;
	revision->has_range = true;
	return option_duration(option, value, &revision->from_ns, error);
}

static bool option_to(const struct option *option, const char *value, void *field, struct error *error)
{
	struct analysis_options *revision = field;
	revision->has_range = true;
	return option_duration(option, value, &revision->to_ns, error);
}

static const char *const unit_names[] = {"ns", "us", "ms", "s"};
static const char *const rate_names[] = {"frames", "periods"};
static const char *const mark_names[] = {"point", "comma"};

const struct option hint_options[] = {
	{"column", "NAME", option_text, offsetof(struct log_hints, column),
         "The column with frame times or timestamps, by name or number."},
	{"unit", "UNIT", option_unit, offsetof(struct log_hints, unit_ns), "Its unit: ns, us, ms or s.",
         OPTION_CHOICES(unit_names)},
	{"decimal", "MARK", option_decimal, offsetof(struct log_hints, decimal_mark),
         "The decimal mark: point or comma.", OPTION_CHOICES(mark_names)},
	{"rates", "KIND", option_rates, offsetof(struct log_hints, rates),
         "What each value in a column of frame rates is of: frames or periods.", OPTION_CHOICES(rate_names)},
	{0},
};

const struct option revision_options[] = {
	{"stream", "WHICH", option_text, offsetof(struct analysis_options, stream),
         "Analyse another stream: by its number, process id, executable, API or size."},
	{"frame-budget", "T", option_frame_budget, offsetof(struct analysis_options, frame_budget_ns),
         "Analyse a run with this frame budget.", .min = 1},
	{"warmup-frames", "N", option_revised_warmup, 0,
         "Leave out the first N frames. A log is otherwise taken whole."},
	{"from", "T", option_from, 0, "Only the frames that end later than this after the first began."},
	{"to", "T", option_to, 0, "Only the frames that have ended by then.", .min = 1},
	{0},
};
