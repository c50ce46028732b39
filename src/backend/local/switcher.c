#include "backend/local/switcher.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/writing.h"

enum {
	/* A thread that lags may miss a short block now and then. One that misses so many does not follow. */
	MIN_UNREAD_BLOCKS = 3,
	BLOCKS_PER_UNREAD = 10
};

static const char *const lingering_reasons[WIRE_LINGERING_COUNT] = {
	[WIRE_LINGERS_IN_LISTS] =
		"the program draws with display lists, which keep what they were compiled with",
	[WIRE_LINGERS_IN_COMMANDS] =
		"the program reuses recorded commands, which keep what they were recorded with",
	[WIRE_LINGERS_IN_PIPELINES] = "the program's pipelines have their scissors built in",
	[WIRE_LINGERS_IN_CONTEXTS] = "the program moves between GL contexts",
};

/* A skip gets all of its bits. */
static uint32_t wire_bits_of(unsigned experiments)
{
	static const uint32_t bits[EXPERIMENT_COUNT] = {[EXPERIMENT_NO_FRAGMENTS] = WIRE_NO_FRAGMENTS,
	                                                [EXPERIMENT_ONE_TRIANGLE] = WIRE_ONE_TRIANGLE,
	                                                [EXPERIMENT_NO_DRAWS] = WIRE_NO_DRAWS,
	                                                [EXPERIMENT_DROP_REDUNDANT] = WIRE_DROP_REDUNDANT,
	                                                [EXPERIMENT_SKIP_PASS] = WIRE_SKIPS,
	                                                [EXPERIMENT_SKIP_SHADER] = WIRE_SKIPS};
	uint32_t all = 0;
	for (size_t i = 0; i < EXPERIMENT_COUNT; i++) {
		if (experiments & 1U << i)
			all |= bits[i];
	}
	return all;
}

uint32_t switcher_wire_experiments(const struct experiments *experiments, size_t setting)
{
	uint32_t bits = wire_bits_of(experiments->kinds & ~SKIPPING_EXPERIMENTS);
	if (experiments->kinds & SKIPPING_EXPERIMENTS)
		bits |= (uint32_t)(setting + 1) << WIRE_SKIP_SHIFT;
	return bits;
}

static void write_knobs(const struct strings *knobs, struct wire_setting *setting)
{
	for (size_t i = 0; i < knobs->count; i++)
		setting->knobs[i] = strtod(strchr(knobs->items[i], '=') + 1, NULL);
}

static void write_schedule(const struct switching *switching, struct wire *wire)
{
	for (size_t arm = 0; arm < switching->arm_count; arm++) {
		const struct switch_setting *setting = &switching->settings[arm];
		struct wire_setting *into = &wire->switching.settings[arm];
		into->delay_ns = setting->delay_ns;
		into->experiments = switcher_wire_experiments(&setting->experiments, arm);
		write_knobs(setting->knobs, into);
	}
	for (size_t i = 0; i < switching->block_count; i++)
		wire->switching.blocks[i] = (struct wire_switch_block){.setting = switching->blocks[i].arm,
		                                                       .end = switching->blocks[i].end};
	wire->switching.block_count = (uint32_t)switching->block_count;
	wire->header.switches = true;
	wire->header.probing.experiments = (uint32_t)wire->switching.settings[0].experiments;
	wire->header.probing.switched_experiments = wire_bits_of(switching_varied_experiments(switching));
}

void switcher_prepare(struct program *program)
{
	const struct strings *knobs = &program->options->knobs;
	struct wire *wire = program->channel.wire;
	for (size_t i = 0; i < knobs->count; i++)
		memcpy(wire->switching.knob_names[i], knobs->items[i], strcspn(knobs->items[i], "="));
	if (knobs->count > 0) {
		wire->switching.knob_count = (uint32_t)knobs->count;
		write_knobs(knobs, &wire->switching.settings[0]);
	}
	if (program->options->switching)
		write_schedule(program->options->switching, wire);
}

void switcher_begin(struct program *program)
{
	const struct length *length = &program->recording->length;
	const struct stream *stream = program_stream(program);
	struct wire_switching *shared = &program->channel.wire->switching;
	if (!program->options->switching || !stream)
		return;
	program->switched_stream = stream->id;
	shared->earliest = length->skipped_frames + length->warmup_frames + 1;
	shared->stream = stream->id;
}

static const char *find_obstacle(const struct program *program)
{
	const struct wire *wire = program->channel.wire;
	const struct stream *stream = program_stream(program);
	uint32_t lingering = wire->header.probing.lingering;
	uint32_t unread = wire->switching.unread_blocks;
	if (lingering > WIRE_LINGERS_NOT && lingering < WIRE_LINGERING_COUNT)
		return lingering_reasons[lingering];
	if (unread >= MIN_UNREAD_BLOCKS && unread > wire->switching.block / BLOCKS_PER_UNREAD)
		return "the program does not ask for FRAMELAB_KNOB in every frame";
	if (program->switched_stream && stream && stream->id != program->switched_stream)
		return "the program moved on to another window";
	return NULL;
}

void switcher_check(struct program *program)
{
	const struct switching *switching = program->options->switching;
	struct recording *recording = program->recording;
	if (!switching || recording_has_ended(recording))
		return;
	const struct stream *stream = streams_find(&recording->streams, program->switched_stream);
	recording->switched_from = program->channel.wire->switching.first;
	recording->switch_obstacle = find_obstacle(program);
	uint64_t last = recording->switched_from + switching->blocks[switching->block_count - 1].end;
	if (recording->switch_obstacle)
		program->status->ending = ENDING_ABANDONED;
	else if (stream && recording->switched_from && stream->presents >= last)
		program->status->ending = ENDING_LENGTH_REACHED;
}

bool switcher_discards(const struct program *program, uint32_t stream, uint64_t number)
{
	if (!program->options->switching || stream != program->switched_stream)
		return false;
	uint64_t first = program->channel.wire->switching.first;
	if (!first || number <= first)
		return false;
	const struct switch_block *block =
		switching_block_at(program->options->switching, number - first - 1);
	return !block || block->arm != 0 || number - first - 1 < block->settled;
}

static bool save_blocks(const struct program *program, struct error *error)
{
	const struct switching *switching = program->options->switching;
	const struct stream *stream = streams_find(&program->recording->streams, program->switched_stream);
	uint64_t start = program->recording->switched_from + 1;
	AUTO_FREE char *path = path_join(program->spec->folder, BLOCKS_CSV);
	struct text rows = {0};
	if (!stream || !program->recording->switched_from)
		return true;
	text_add(&rows, "arm,first_frame,first_measured_frame,last_frame,check\n");
	for (size_t i = 0;
	     i < switching->block_count && start + switching->blocks[i].end - 1 <= stream->presents; i++) {
		const struct switch_block *block = &switching->blocks[i];
		text_printf(&rows, "%" PRIu32 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%d\n", block->arm + 1,
		            start + block->first, start + block->settled, start + block->end - 1,
		            block->kind != BLOCK_USUAL);
	}
	bool is_saved = file_replace(path, rows.data, rows.length, error);
	text_finish(&rows);
	return is_saved;
}

bool switcher_complete(struct program *program, struct error *error)
{
	const struct strings *knobs = &program->options->knobs;
	for (size_t i = 0; i < knobs->count && program_stream(program); i++) {
		if (program->channel.wire->switching.knobs_read & 1U << i)
			continue;
		finding_hint(
			findings_add(&program->recording->findings, FINDING_KNOB_UNREAD,
		                     "The program never asked for the knob \"%.*s\", so its value changed "
		                     "nothing.",
		                     (int)strcspn(knobs->items[i], "="), knobs->items[i]),
			"Check the name that it gives to FRAMELAB_KNOB, and that it is built with the SDK.");
	}
	return !program->options->switching || save_blocks(program, error);
}
