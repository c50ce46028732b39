#include "run/triggers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/redact.h"
#include "run/run.h"
#include "host/procfs.h"

enum {
	MOST_KEPT_LINES = 1000000,
	LONGEST_PHASE_NAME = 128,
	STATUS_BYTES = 8192,
};

static void note_visit(struct run *run, const char *name)
{
	bool is_checkpoint = strings_contain(&run->spec.options->places.checkpoints, name) ||
	                     strings_contain(&run->cues.checkpoints, name);
	if (is_checkpoint && run->cues.read_round < MOST_VISITS)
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
	struct cues *cues = &run->cues;
	uint32_t number = names_add_string(&run->timeline.trace.names, name);
	if (cues->phase_count > 0 && cues->phases[cues->phase_count - 1].name == number)
		return;
	*ARRAY_APPEND(cues->phases, cues->phase_count) = (struct phase_change){time_ns, number};
	cues->kept_lines++;
	note_visit(run, name);
}

static void put_instant(struct run *run, const char *name, int64_t time_ns)
{
	struct trace *trace = &run->timeline.trace;
	uint32_t track = trace_named_track(trace, TRACK_ASYNC, TRACE_NONE,
	                                   names_add_string(&trace->names, TRACK_OF_OUTPUT));
	track_add_slice(&trace->tracks[track],
	                &(struct slice){time_ns, SLICE_INSTANT, names_add_string(&trace->names, name)});
	run->cues.kept_lines++;
}

static void add_instant(struct run *run, const char *name, int64_t time_ns)
{
	put_instant(run, name, time_ns);
	note_visit(run, name);
}

static void add_named_checkpoint(struct run *run, const struct output_cue *cue, const char *name,
                                 int64_t time_ns)
{
	const struct place_rules *rules = &run->spec.options->places;
	struct strings *known = &run->cues.checkpoints;
	if (*name && known->count < MOST_VISITS && !strings_contain(known, name) &&
	    !strings_contain(&rules->checkpoints, name))
		strings_add(known, name);
	if (*name)
		add_instant(run, name, time_ns);
	/* A window of --around may have the same pattern, and goes by its text. */
	for (size_t i = 0; i < rules->around_count; i++) {
		if (string_equal(rules->arounds[i].event, cue->name))
			put_instant(run, cue->name, time_ns);
	}
}

static void hear_line(void *self, const char *line, size_t length, int64_t time_ns)
{
	struct run *run = self;
	const struct place_rules *rules = &run->spec.options->places;
	for (size_t i = 0; i < rules->cue_count; i++) {
		const struct output_cue *cue = &rules->cues[i];
		if (pattern_find(cue->pattern, line, length, 0, NULL) != PATTERN_FOUND)
			continue;
		if (run->cues.kept_lines >= MOST_KEPT_LINES) {
			run->timeline.events.dropped++;
			continue;
		}
		AUTO_FREE char *name = cue->name && !cue->names_checkpoints
		                               ? string_copy(cue->name)
		                               : name_in_line(cue->pattern, line, length);
		if (cue->names_checkpoints)
			add_named_checkpoint(run, cue, name, time_ns);
		else if (cue->is_phase)
			change_phase(run, name, time_ns);
		else
			add_instant(run, name, time_ns);
	}
}

void cues_begin(struct run *run)
{
	if (run->spec.options->places.cue_count == 0)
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

void cues_step(struct run *run)
{
	struct cues *cues = &run->cues;
	uint32_t round = channel_picture_round(&run->channel);
	if (run->spec.options->places.checkpoints.count == 0 || round == cues->read_round ||
	    cues->read_round >= MOST_VISITS)
		return;
	cues->read_round = round;
	*ARRAY_APPEND(cues->readings, cues->reading_count) = read_tree(run);
	if (round >= MOST_VISITS)
		channel_forget_checkpoints(&run->channel);
}

void cues_finish(struct cues *cues)
{
	free(cues->phases);
	free(cues->readings);
	strings_finish(&cues->checkpoints);
	*cues = (struct cues){0};
}
