#include "backend/local/probes/skips.h"

#include <string.h>

#include "backend/local/probes/totals.h"
#include "base/memory.h"

_Static_assert(SKIPPED_NAME_BYTES == WIRE_SKIP_NAME_BYTES, "a name must fit the wire");

enum {
	MAX_LISTED_NAMES = 60
};

static size_t count_settings(const struct run_options *options)
{
	return options->switching ? options->switching->arm_count : 1;
}

static const struct experiments *experiments_in(const struct run_options *options, size_t setting)
{
	return options->switching ? &options->switching->settings[setting].experiments
	                          : &options->experiments;
}

void skips_order(const struct run_options *options, struct wire_notes *notes)
{
	for (size_t i = 0; i < count_settings(options); i++) {
		const struct experiments *experiments = experiments_in(options, i);
		if (!(experiments->kinds & SKIPPING_EXPERIMENTS))
			continue;
		bool is_pass = experiments_have(experiments, EXPERIMENT_SKIP_PASS);
		notes->skips[i].kind = is_pass ? WIRE_SKIP_PASS : WIRE_SKIP_SHADER;
		memcpy(notes->skips[i].name, experiments->skipped, sizeof(notes->skips[i].name));
	}
}

/* The latest come first, as those of the loading screens matter least. */
static void list_names(const struct wire_tallies *tallies, bool of_passes, struct strings *names)
{
	uint32_t count = MIN(tallies->subject_count, (uint32_t)(WIRE_SUBJECT_COUNT - WIRE_FIRST_ENTRY));
	for (uint32_t i = count; i-- > 0;) {
		const struct wire_subject *subject = &tallies->subjects[WIRE_FIRST_ENTRY + i];
		bool is_pass =
			subject->role == WIRE_ROLE_RENDER_PASS || subject->role == WIRE_ROLE_COMPUTE_PASS;
		if (of_passes ? !is_pass : subject->role != WIRE_ROLE_SHADER)
			continue;
		AUTO_FREE char *name = probe_text(subject->name, sizeof(subject->name));
		if (!strings_contain(names, name))
			strings_add(names, name);
	}
}

static void refuse(const struct experiments *experiments, const struct wire_tallies *tallies,
                   struct findings *findings)
{
	bool is_pass = experiments_have(experiments, EXPERIMENT_SKIP_PASS);
	struct strings names = {0};
	struct text known = {0};
	list_names(tallies, is_pass, &names);
	for (size_t i = MIN(names.count, (size_t)MAX_LISTED_NAMES); i-- > 0;)
		text_printf(&known, "\"%s\"%s", names.items[i], i > 0 ? ", " : "");
	if (names.count > MAX_LISTED_NAMES)
		text_printf(&known, " and %zu more", names.count - MAX_LISTED_NAMES);
	struct finding *finding = NULL;
	if (strings_contain(&names, experiments->skipped))
		finding = findings_add(findings, FINDING_NOTHING_SKIPPED,
		                       "\"%s\" has no draws that can be skipped: it only clears its target, "
		                       "or its label was set outside the command buffer that has them.",
		                       experiments->skipped);
	else
		finding = findings_add(
			findings, FINDING_NOTHING_SKIPPED,
			"The program has no %s named \"%s\", so nothing was skipped. It has: %s.",
			is_pass ? "pass" : "shader", experiments->skipped,
			names.count ? text_string(&known) : "none");
	const char *closest =
		string_closest(experiments->skipped, (const char *const *)names.items, names.count);
	if (closest && !string_equal(closest, experiments->skipped))
		finding_hint(finding, "Did you mean \"%s\"?", closest);
	else
		finding_hint(finding, "`framelab record --with passes` ranks them by their time.");
	text_finish(&known);
	strings_finish(&names);
}

void skips_check(const struct program *program, const struct wire_notes *notes,
                 const struct wire_tallies *tallies)
{
	const struct run_options *options = program->options;
	enum ending ending = program->recording->ending;
	if (!program_stream(program) || ending == ENDING_ABANDONED || ending == ENDING_INTERRUPTED)
		return;
	for (size_t i = 0; i < count_settings(options); i++) {
		const struct experiments *experiments = experiments_in(options, i);
		if (experiments->kinds & SKIPPING_EXPERIMENTS && !(notes->matched_skips >> i & 1))
			refuse(experiments, tallies, &program->recording->findings);
	}
}
