#include "options/region_options.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/escape.h"
#include "base/memory.h"
#include "base/redact.h"

#define OUTPUT_PREFIX "output:"

static char *clean_name(const char *text, size_t length)
{
	AUTO_FREE char *name = string_copy_part(text, length);
	AUTO_FREE char *redacted = redact_text(name);
	return escape_utf8(redacted);
}

/* Returns the REGEX of [NAME=]output:REGEX, or NULL. *name is then the NAME, or NULL. */
static const char *split_trigger(const char *value, char **name)
{
	const char *sign = strstr(value, "=" OUTPUT_PREFIX);
	if (string_starts_with(value, OUTPUT_PREFIX))
		return value + strlen(OUTPUT_PREFIX);
	*name = sign && sign > value ? clean_name(value, (size_t)(sign - value)) : NULL;
	return sign ? sign + strlen("=" OUTPUT_PREFIX) : NULL;
}

static bool add_trigger(struct region_rules *rules, const char *name, const char *source, bool is_phase,
                        struct error *error)
{
	if (!*source)
		return error_set(error, ERROR_INPUT, "the pattern after " OUTPUT_PREFIX " is empty");
	for (size_t i = 0; i < rules->trigger_count; i++) {
		const struct output_trigger *trigger = &rules->triggers[i];
		if (string_equal(trigger->name, name) && trigger->is_phase == is_phase &&
		    string_equal(pattern_text(trigger->pattern), source))
			return true;
	}
	struct pattern *pattern = pattern_create(source, error);
	if (pattern)
		*ARRAY_APPEND(rules->triggers, rules->trigger_count) = (struct output_trigger){
			.name = string_copy(name), .pattern = pattern, .is_phase = is_phase};
	return pattern != NULL;
}

bool option_phase(const struct option *option, const char *value, void *field, struct error *error)
{
	struct region_rules *rules = field;
	strings_add(&rules->given_phases, value);
	AUTO_FREE char *name = NULL;
	const char *source = split_trigger(value, &name);
	const char *sign = strrchr(value, '=');
	struct count_range frames;
	if (source)
		return add_trigger(rules, name, source, true, error);
	if (!sign || sign == value) {
		error_set(error, ERROR_INPUT, "\"%s\" is not NAME=FIRST..LAST or [NAME=]output:REGEX", value);
		return error_hint(error, "for example: combat=100..150, or 'combat=output:^Round begins'");
	}
	if (!parse_range(sign + 1, &frames, error))
		return false;
	if (frames.last == 1)
		return error_set(error, ERROR_INPUT, "the first present ends no frame, so %s would be empty",
		                 value);
	*ARRAY_APPEND(rules->ranges, rules->range_count) =
		(struct frame_phase){.name = clean_name(value, (size_t)(sign - value)), .frames = frames};
	return true;
}

/* Returns the event's name, or NULL. A pattern without a name goes by its own text. */
static char *take_event(struct region_rules *rules, const char *value, struct error *error)
{
	AUTO_FREE char *name = NULL;
	const char *source = split_trigger(value, &name);
	if (!name)
		name = source ? clean_name(source, strlen(source)) : clean_name(value, strlen(value));
	if (source) {
		if (!add_trigger(rules, name, source, false, error))
			return NULL;
	} else if (!*name) {
		error_set(error, ERROR_INPUT, "the event has no name");
		return NULL;
	}
	return string_copy(name);
}

bool option_around(const struct option *option, const char *value, void *field, struct error *error)
{
	struct region_rules *rules = field;
	strings_add(&rules->given_arounds, value);
	struct event_window_rule rule = {0};
	const char *colon = strrchr(value, ':');
	const char *dots = colon ? strstr(colon, "..") : NULL;
	if (!dots) {
		error_set(error, ERROR_INPUT, "\"%s\" is not EVENT:FROM..TO", value);
		return error_hint(error, "for example: autosave:-10s..5s, or 'output:^Saved:-1s..1s'");
	}
	AUTO_FREE char *from = string_copy_part(colon + 1, (size_t)(dots - colon - 1));
	AUTO_FREE char *event = string_copy_part(value, (size_t)(colon - value));
	if (!parse_signed_duration(from, &rule.from_ns, error))
		return false;
	if (!parse_signed_duration(dots + 2, &rule.to_ns, error))
		return false;
	if (rule.from_ns >= rule.to_ns || rule.from_ns < -FRAME_LONGEST_NS || rule.to_ns > FRAME_LONGEST_NS)
		return error_set(error, ERROR_INPUT,
		                 "the window %s has to end after it begins, within 13 days", colon + 1);
	rule.event = take_event(rules, event, error);
	if (!rule.event)
		return false;
	*ARRAY_APPEND(rules->event_windows, rules->event_window_count) = rule;
	for (size_t i = 0; i + 1 < rules->event_window_count; i++) {
		if (string_equal(rules->event_windows[i].event, rule.event))
			return error_set(error, ERROR_INPUT, "the event %s has a window already", rule.event);
	}
	return true;
}

bool option_checkpoint(const struct option *option, const char *value, void *field, struct error *error)
{
	struct region_rules *rules = field;
	strings_add(&rules->given_checkpoints, value);
	AUTO_FREE char *name = take_event(rules, value, error);
	if (!name || strings_contain(&rules->checkpoints, name))
		return name != NULL;
	for (size_t i = 0; string_starts_with(value, OUTPUT_PREFIX) && i < rules->trigger_count; i++) {
		struct output_trigger *trigger = &rules->triggers[i];
		if (string_equal(trigger->name, name) && !trigger->is_phase)
			trigger->names_checkpoints = pattern_has_group(trigger->pattern);
	}
	AUTO_FREE char *file_name = escape_file_name(name);
	for (size_t i = 0; i <= rules->checkpoints.count; i++) {
		AUTO_FREE char *other = escape_file_name(i ? rules->checkpoints.items[i - 1] : "frame");
		if (strcasecmp(other, file_name) == 0)
			return error_set(error, ERROR_INPUT, "other screenshots are named %s-N.png already",
			                 other);
	}
	if (strlen(name) >= WIRE_CHECKPOINT_NAME_BYTES || rules->checkpoints.count == WIRE_MAX_CHECKPOINTS)
		return error_set(error, ERROR_INPUT, "the limits are %d checkpoints, and %d bytes a name",
		                 WIRE_MAX_CHECKPOINTS, WIRE_CHECKPOINT_NAME_BYTES - 1);
	strings_add(&rules->checkpoints, name);
	return true;
}

bool region_options_complete(struct run_options *options, struct error *error)
{
	const struct frame_numbers *screenshots = &options->screenshots;
	uint64_t *last = &options->length.min_presents;
	*last = screenshots->count ? screenshots->items[screenshots->count - 1] : 0;
	for (size_t i = 0; i < options->regions.range_count; i++) {
		const struct frame_phase *phase = &options->regions.ranges[i];
		*last = MAX(*last,
		            phase->frames.last == INT64_MAX ? phase->frames.first : phase->frames.last);
		if (strings_contain(&options->regions.checkpoints, phase->name)) {
			error_set(error, ERROR_INPUT,
			          "--checkpoint %s is a range of frames, which is visited only once",
			          phase->name);
			return error_hint(error, "--screenshot takes a picture of a frame");
		}
	}
	return true;
}

void finish_regions(void *field)
{
	struct region_rules *rules = field;
	for (size_t i = 0; i < rules->trigger_count; i++) {
		free(rules->triggers[i].name);
		pattern_destroy(rules->triggers[i].pattern);
	}
	for (size_t i = 0; i < rules->range_count; i++)
		free(rules->ranges[i].name);
	for (size_t i = 0; i < rules->event_window_count; i++)
		free(rules->event_windows[i].event);
	free(rules->triggers);
	free(rules->ranges);
	free(rules->event_windows);
	strings_finish(&rules->checkpoints);
	strings_finish(&rules->given_phases);
	strings_finish(&rules->given_arounds);
	strings_finish(&rules->given_checkpoints);
	*rules = (struct region_rules){0};
}

void print_phase(const struct option *option, const void *field, struct strings *values)
{
	strings_add_all(values, &((const struct region_rules *)field)->given_phases);
}

void print_around(const struct option *option, const void *field, struct strings *values)
{
	strings_add_all(values, &((const struct region_rules *)field)->given_arounds);
}

void print_checkpoint(const struct option *option, const void *field, struct strings *values)
{
	strings_add_all(values, &((const struct region_rules *)field)->given_checkpoints);
}
