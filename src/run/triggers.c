#include "run/triggers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/redact.h"
#include "host/procfs.h"
#include "run/run.h"

enum {
	MAX_KEPT_LINES = 1000000,
	LONGEST_PHASE_NAME = 128,
	STATUS_BYTES = 8192,
};

static void note_visit(struct run *run, const char *name)
{
	bool is_checkpoint = strings_contain(&run->spec.options->regions.checkpoints, name) ||
	                     strings_contain(&run->triggers.checkpoints, name);
	if (is_checkpoint && run->triggers.read_round < MAX_VISITS)
		channel_ask_for_picture(&run->channel);
}

/* From the redacted line, as only the whole of it shows what is a secret. */
static char *name_in_line(const struct pattern *pattern, const char *line, size_t length)
{
	struct pattern_match match;
	AUTO_FREE char *whole = string_copy_part(line, length);
	AUTO_FREE char *redacted = redact_quote(whole);
	if (pattern_find(pattern, redacted, strlen(redacted), 0, &match) != PATTERN_FOUND)
		return string_copy(REDACTED);
	return string_copy_part(redacted + match.group_start,
	                        MIN(match.group_end - match.group_start, LONGEST_PHASE_NAME));
}

static void change_phase(struct run *run, const char *name, int64_t time_ns)
{
	struct triggers *triggers = &run->triggers;
	uint32_t number = names_add_string(&run->timeline.trace.names, name);
	if (triggers->phase_count > 0 && triggers->phases[triggers->phase_count - 1].name == number)
		return;
	*ARRAY_APPEND(triggers->phases, triggers->phase_count) = (struct phase_change){time_ns, number};
	triggers->kept_lines++;
	note_visit(run, name);
}

static void put_instant(struct run *run, const char *name, int64_t time_ns)
{
	struct trace *trace = &run->timeline.trace;
	uint32_t track = trace_named_track(trace, TRACK_ASYNC, TRACE_NONE,
	                                   names_add_string(&trace->names, TRACK_OF_OUTPUT));
	track_add_slice(&trace->tracks[track],
	                &(struct slice){time_ns, SLICE_INSTANT, names_add_string(&trace->names, name)});
	run->triggers.kept_lines++;
}

static void add_instant(struct run *run, const char *name, int64_t time_ns)
{
	put_instant(run, name, time_ns);
	note_visit(run, name);
}

static void add_named_checkpoint(struct run *run, const struct output_trigger *trigger, const char *name,
                                 int64_t time_ns)
{
	const struct region_rules *rules = &run->spec.options->regions;
	struct strings *known = &run->triggers.checkpoints;
	if (*name && known->count < MAX_VISITS && !strings_contain(known, name) &&
	    !strings_contain(&rules->checkpoints, name))
		strings_add(known, name);
	if (*name)
		add_instant(run, name, time_ns);
	/* A window of --around may have the same pattern, and goes by its text. */
	for (size_t i = 0; i < rules->event_window_count; i++) {
		if (string_equal(rules->event_windows[i].event, trigger->name))
			put_instant(run, trigger->name, time_ns);
	}
}

static void hear_line(void *self, const char *line, size_t length, int64_t time_ns)
{
	struct run *run = self;
	const struct region_rules *rules = &run->spec.options->regions;
	for (size_t i = 0; i < rules->trigger_count; i++) {
		const struct output_trigger *trigger = &rules->triggers[i];
		if (pattern_find(trigger->pattern, line, length, 0, NULL) != PATTERN_FOUND)
			continue;
		if (run->triggers.kept_lines >= MAX_KEPT_LINES) {
			run->timeline.events.dropped++;
			continue;
		}
		AUTO_FREE char *name = trigger->name && !trigger->names_checkpoints
		                               ? string_copy(trigger->name)
		                               : name_in_line(trigger->pattern, line, length);
		if (trigger->names_checkpoints)
			add_named_checkpoint(run, trigger, name, time_ns);
		else if (trigger->is_phase)
			change_phase(run, name, time_ns);
		else
			add_instant(run, name, time_ns);
	}
}

void triggers_begin(struct run *run)
{
	if (run->spec.options->regions.trigger_count == 0)
		return;
	run->output.hear_line = hear_line;
	run->output.listener = run;
}

/* Anonymous memory, swapped out or not: mapped files come and go with the page cache. */
static struct reading read_tree(const struct run *run)
{
	struct reading reading = {monotonic_ns(), NAN, NAN};
	struct pids tree = {0};
	process_list(&run->process, &tree);
	for (size_t i = 0; i < tree.count; i++) {
		char status[STATUS_BYTES];
		int64_t resident_kib = 0;
		int64_t swapped_kib = 0;
		struct pids descriptors = {0};
		AUTO_FREE char *folder = string_format("/proc/%d/fd", tree.items[i]);
		procfs_list(folder, &descriptors);
		if (procfs_read("/proc", tree.items[i], "status", status, sizeof(status)) &&
		    lines_find_number(status, "RssAnon:", &resident_kib)) {
			lines_find_number(status, "VmSwap:", &swapped_kib);
			reading.memory_bytes =
				fmax(reading.memory_bytes, 0) + (double)(resident_kib + swapped_kib) * 1024;
			if (descriptors.count > 0)
				reading.descriptors =
					fmax(reading.descriptors, 0) + (double)descriptors.count;
		}
		pids_finish(&descriptors);
	}
	pids_finish(&tree);
	return reading;
}

void triggers_step(struct run *run)
{
	struct triggers *triggers = &run->triggers;
	uint32_t round = channel_picture_round(&run->channel);
	if (run->spec.options->regions.checkpoints.count == 0 || round == triggers->read_round ||
	    triggers->read_round >= MAX_VISITS)
		return;
	triggers->read_round = round;
	*ARRAY_APPEND(triggers->readings, triggers->reading_count) = read_tree(run);
	if (round >= MAX_VISITS)
		channel_forget_checkpoints(&run->channel);
}

void triggers_finish(struct triggers *triggers)
{
	free(triggers->phases);
	free(triggers->readings);
	strings_finish(&triggers->checkpoints);
	*triggers = (struct triggers){0};
}
