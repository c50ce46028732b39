#include "analyze/probes/correlation.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analyze/frames/measured.h"
#include "analyze/probes/draw_sorting.h"
#include "analyze/probes/virgl_churn.h"
#include "base/memory.h"
#include "base/units.h"

/* What the host decoded this long before the guest's first submit was another program's. */
#define FOREIGN_BEFORE_NS SECOND_NS
#define NONE UINT32_MAX

/* A state command only notes its state, and the next draw applies it. These calls are then the command's. */
static const struct {
	const char *command, *calls[3];
} deferrals[] = {
	{"SET_VERTEX_BUFFERS", {"glBindVertexBuffer", "glVertexAttribPointer", "glVertexAttribIPointer"}},
	{"SET_SAMPLER_VIEWS", {"glBindTexture", "glActiveTexture"}},
	{"SET_CONSTANT_BUFFER", {"glUniform4uiv"}},
	{"SET_UNIFORM_BUFFER", {"glBindBufferRange"}},
	{"BIND_SAMPLER_STATES", {"glBindSampler"}},
	{"BIND_SHADER", {"glUseProgram", "glBindProgramPipeline"}},
};

/* No draw can be moved across a command that begins with one of these. */
static const char *const barriers[] = {"SET_FRAMEBUFFER_STATE", "CLEAR",       "BLIT",
                                       "RESOURCE_COPY_REGION",  "LAUNCH_GRID", "MEMORY_BARRIER",
                                       "TEXTURE_BARRIER",       "BEGIN_QUERY", "END_QUERY",
                                       "SET_STREAMOUT_TARGETS"};

struct submit {
	int64_t time_ns;
	uint32_t track, slice, content;
	uint32_t next; /* with the same content */
};

/* A tally sums one name of the host's trace over the measured frames. */
struct tally {
	double count, ns, redundant, gl_count, gl_ns;
	double deferred_ns; /* the part of `gl_ns` that lies in later draws */
	bool is_command, is_pending, is_barrier;
	uint32_t kind;          /* of a command that changes state: its place in the sorter, from 1 */
	uint32_t deferred_from; /* for a GL call: the command's name, or 0 */
};

struct correlation {
	struct trace *guest, *host;
	struct measured measured;
	struct submit *submits;
	size_t submit_count;
	struct map unmatched; /* a content to its first submit that has no decode yet */
	struct tally *tallies;
	struct draw_sorter sorter;
	uint32_t kind_count;
	bool *is_served; /* by frame */
	double wait_ns, host_ns, gl_ns, decoded, sent;
};

static bool is_in(const struct detail *detail, const char *category)
{
	return detail->category_length == strlen(category) &&
	       memcmp(detail->category, category, detail->category_length) == 0;
}

static uint32_t argument(const struct detail *detail, const char *quoted_key)
{
	if (detail->arguments_length == 0)
		return 0;
	const char *end = detail->arguments + detail->arguments_length;
	const char *key = memmem(detail->arguments, detail->arguments_length, quoted_key, strlen(quoted_key));
	if (!key)
		return 0;
	uint32_t value = 0;
	for (const char *at = key + strlen(quoted_key); at < end && *at >= '0' && *at <= '9'; at++)
		value = value * 10 + (uint32_t)(*at - '0');
	return value;
}

static int by_time(const void *a, const void *b)
{
	return (((const struct submit *)a)->time_ns > ((const struct submit *)b)->time_ns) -
	       (((const struct submit *)a)->time_ns < ((const struct submit *)b)->time_ns);
}

static void read_guest(struct correlation *correlation)
{
	const struct trace *guest = correlation->guest;
	for (uint32_t t = 0; t < guest->track_count; t++) {
		const struct track *track = &guest->tracks[t];
		for (uint32_t i = 0; track->details && i < track->count; i++) {
			struct detail detail = trace_detail(guest, track, i);
			if (!is_in(&detail, CATEGORY_OF_TRANSPORT))
				continue;
			uint32_t content = argument(&detail, "\"content\":");
			bool counts =
				measured_at_time(&correlation->measured, track->start_ns[i]) != NOT_MEASURED;
			correlation->wait_ns += counts ? (double)MAX(track->duration_ns[i], 0) : 0;
			correlation->sent += counts && content;
			if (content)
				*ARRAY_APPEND(correlation->submits, correlation->submit_count) =
					(struct submit){.time_ns = track->start_ns[i],
				                        .track = t,
				                        .slice = i,
				                        .content = content};
		}
	}
	if (correlation->submit_count > 0)
		qsort(correlation->submits, correlation->submit_count, sizeof(*correlation->submits),
		      by_time);
	for (size_t i = correlation->submit_count; i-- > 0;) {
		uint32_t *first = map_slot(&correlation->unmatched, correlation->submits[i].content);
		correlation->submits[i].next = *first == MAP_ABSENT ? NONE : *first - 1;
		*first = (uint32_t)i + 1;
	}
}

static void set_arguments(struct trace *trace, struct track *track, size_t slice, const char *category,
                          const char *arguments)
{
	struct detail detail = {.category = category,
	                        .arguments = arguments,
	                        .category_length = strlen(category),
	                        .arguments_length = strlen(arguments)};
	track->details[slice] = trace_add_detail(trace, &detail);
}

/*
 * A decode belongs to the frame of the submit with its content, whatever the clocks say. The rest goes by
 * time.
 */
static size_t frame_of(struct correlation *correlation, struct track *track, size_t slice, uint32_t content)
{
	const struct measured *measured = &correlation->measured;
	uint32_t place = content ? map_get(&correlation->unmatched, content) : MAP_ABSENT;
	if (place == MAP_ABSENT || place == 0 ||
	    track->start_ns[slice] < correlation->submits[0].time_ns - FOREIGN_BEFORE_NS)
		return measured_at_time(measured, track->start_ns[slice]);
	const struct submit *submit = &correlation->submits[place - 1];
	size_t frame = measured_at_time(measured, submit->time_ns);
	*map_slot(&correlation->unmatched, content) = submit->next + 1;
	AUTO_FREE char *out = string_format("\"" ARGUMENT_FLOW_OUT "\":%u", place);
	AUTO_FREE char *in = frame == NOT_MEASURED
	                             ? string_format("\"" ARGUMENT_FLOW_IN "\":%u", place)
	                             : string_format("\"" ARGUMENT_FLOW_IN "\":%u,\"frame\":%" PRIu64, place,
	                                             measured->stream->frames[frame].number);
	set_arguments(correlation->guest, &correlation->guest->tracks[submit->track], submit->slice,
	              CATEGORY_OF_TRANSPORT, out);
	set_arguments(correlation->host, track, slice, CATEGORY_OF_ENTRIES, in);
	correlation->decoded += frame != NOT_MEASURED;
	return frame;
}

static void classify_names(struct correlation *correlation)
{
	const struct names *names = &correlation->host->names;
	for (uint32_t name = 1; name < names_count(names); name++) {
		for (size_t i = 0; i < ARRAY_LENGTH(barriers); i++)
			correlation->tallies[name].is_barrier |=
				string_starts_with(names_text(names, name), barriers[i]);
		for (size_t i = 0; i < ARRAY_LENGTH(deferrals) * 3; i++) {
			const char *prefix = deferrals[i / 3].calls[i % 3];
			if (!prefix || !string_starts_with(names_text(names, name), prefix))
				continue;
			uint32_t command = names_find(names, deferrals[i / 3].command);
			if (command != MAP_ABSENT)
				correlation->tallies[name].deferred_from = command;
		}
	}
}

static void add_call(struct correlation *correlation, const struct track *track, size_t slice,
                     uint32_t command)
{
	struct tally *tallies = correlation->tallies;
	uint32_t from = tallies[track->names[slice]].deferred_from;
	double ns = (double)MAX(track->duration_ns[slice], 0);
	bool is_deferred = from && tallies[from].is_pending &&
	                   string_equal(trace_name(correlation->host, command), "DRAW_VBO");
	struct tally *cause = &tallies[is_deferred ? from : command];
	correlation->gl_ns += ns;
	cause->gl_count++;
	cause->gl_ns += ns;
	cause->deferred_ns += is_deferred ? ns : 0;
}

/* A draw applies all of the state that the commands before it have noted. */
static void clear_pending(struct correlation *correlation)
{
	for (size_t i = 0; i < ARRAY_LENGTH(deferrals); i++) {
		uint32_t applied = names_find(&correlation->host->names, deferrals[i].command);
		correlation->tallies[applied == MAP_ABSENT ? 0 : applied].is_pending = false;
	}
}

static void sort_command(struct correlation *correlation, uint32_t name, const struct detail *detail,
                         size_t frame)
{
	struct tally *tally = &correlation->tallies[name];
	uint32_t state = argument(detail, "\"content\":");
	if (tally->is_barrier && !argument(detail, "\"redundant\":"))
		draw_sorter_end_run(&correlation->sorter);
	if (state && !tally->kind && correlation->kind_count < SORTED_KINDS)
		tally->kind = ++correlation->kind_count;
	if (state && tally->kind)
		correlation->sorter.now.values[tally->kind - 1] = state;
	if (frame != NOT_MEASURED && string_equal(trace_name(correlation->host, name), "DRAW_VBO"))
		draw_sorter_add_draw(&correlation->sorter);
}

static void read_host_track(struct correlation *correlation, struct track *track)
{
	const struct trace *host = correlation->host;
	size_t frame = NOT_MEASURED;
	size_t sorted_frame = NOT_MEASURED;
	uint32_t command = 0;
	int64_t command_end_ns = 0;
	for (size_t i = 0; i < track->count; i++) {
		struct detail detail = trace_detail(host, track, i);
		struct tally *tally = &correlation->tallies[track->names[i]];
		bool is_call = is_in(&detail, CATEGORY_OF_CALLS);
		bool is_command = is_in(&detail, CATEGORY_OF_COMMANDS);
		bool is_redundant = argument(&detail, "\"redundant\":");
		if (!is_call && !is_command && !is_in(&detail, CATEGORY_OF_ENTRIES))
			continue;
		if (slice_is_root(track, i))
			frame = frame_of(correlation, track, i, argument(&detail, "\"content\":"));
		if (is_command) {
			if (frame != sorted_frame)
				draw_sorter_end_run(&correlation->sorter);
			sorted_frame = frame;
			sort_command(correlation, track->names[i], &detail, frame);
			if (string_equal(trace_name(host, command), "DRAW_VBO"))
				clear_pending(correlation);
			command = track->names[i];
			command_end_ns = slice_end_ns(track, i);
		}
		tally->is_pending = tally->is_command = is_command;
		if (frame == NOT_MEASURED)
			continue;
		correlation->is_served[frame] = correlation->is_served[frame] || is_command;
		correlation->host_ns += slice_is_root(track, i) ? (double)MAX(track->duration_ns[i], 0) : 0;
		tally->count += is_call || is_command;
		tally->ns += (double)MAX(track->duration_ns[i], 0);
		tally->redundant += is_redundant;
		if (is_call)
			add_call(correlation, track, i, track->start_ns[i] < command_end_ns ? command : 0);
	}
	draw_sorter_end_run(&correlation->sorter);
}

/* A command that sorting spares is taken to cost what the others of its name do. */
static void rank_state(const struct correlation *correlation, uint32_t name)
{
	const struct tally *tally = &correlation->tallies[name];
	const struct draw_sorter *sorter = &correlation->sorter;
	const char *text = trace_name(correlation->host, name);
	double frames = correlation->measured.frames;
	double host_ns = (tally->ns + tally->deferred_ns) / frames;
	double spared = 0;
	if (tally->kind)
		spared = fmax(1 - (double)sorter->sorted_changes[tally->kind - 1] /
		                              (double)sorter->changes[tally->kind - 1],
		              0);
	double saved = spared * (tally->count - tally->redundant) / frames;
	measured_add(&correlation->measured, 0, "virgl", text, "host_per_frame_ns", host_ns);
	rankings_add(correlation->measured.rankings, RANKING_VIRGL_STATE, text,
	             (double[]){host_ns, tally->count / frames, tally->redundant / frames, tally->ns / frames,
	                        tally->gl_count / frames, tally->gl_ns / frames, saved,
	                        host_ns * saved * frames / tally->count},
	             NULL);
}

static void rank(const struct correlation *correlation, uint32_t name)
{
	const struct measured *measured = &correlation->measured;
	const struct tally *tally = &correlation->tallies[name];
	const char *text = trace_name(correlation->host, name);
	const char *family = tally->is_command ? "virgl" : "host/call";
	double count = tally->count / measured->frames;
	double ns = tally->ns / measured->frames;
	double redundant = tally->redundant / measured->frames;
	double gl_count = tally->gl_count / measured->frames;
	double gl_ns = tally->gl_ns / measured->frames;
	measured_add(measured, 0, family, text, "per_frame", count);
	measured_add(measured, 0, family, text, "per_frame_ns", ns);
	measured_add(measured, 0, family, text, "redundant_per_frame", redundant);
	rankings_add(measured->rankings, tally->is_command ? RANKING_VIRGL : RANKING_HOST_CALLS, text,
	             (double[]){ns, count, redundant, gl_count, gl_ns}, NULL);
	if (!tally->is_command)
		rankings_add(measured->rankings, RANKING_HOST_COUNTS, text, (double[]){count, ns}, NULL);
	if (!tally->is_command && redundant > 0)
		rankings_add(measured->rankings, RANKING_HOST_REDUNDANT, text,
		             (double[]){redundant, redundant / count}, NULL);
	if (tally->is_command)
		measured_add(measured, 0, family, text, "gl_per_frame_ns", gl_ns);
	if (tally->is_command && (string_starts_with(text, "SET_") || string_starts_with(text, "BIND_")))
		rank_state(correlation, name);
}

static void split_frame(const struct correlation *correlation)
{
	const struct measured *measured = &correlation->measured;
	double served = 0;
	const struct {
		const char *title, *metric;
		double ns;
	} parts[] = {
		{"guest CPU", METRIC_VM_GUEST_CPU_PER_FRAME_NS,
	         metrics_value(&measured->of_frames, METRIC_FRAMES_CPU_MEAN_NS)},
		{"waiting on the host", METRIC_VM_GUEST_WAIT_PER_FRAME_NS,
	         correlation->wait_ns / measured->frames},
		{"host decode", METRIC_VM_HOST_DECODE_PER_FRAME_NS,
	         fmax(correlation->host_ns - correlation->gl_ns, 0) / measured->frames},
		{"host GL", METRIC_VM_HOST_GL_PER_FRAME_NS, correlation->gl_ns / measured->frames},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(parts); i++) {
		metrics_set(measured->metrics, parts[i].metric, parts[i].ns);
		if (!isnan(parts[i].ns))
			rankings_add(measured->rankings, RANKING_VM_PARTS, parts[i].title,
			             (double[]){parts[i].ns, parts[i].ns / metrics_value(&measured->of_frames,
			                                                                 METRIC_DEFAULT)},
			             NULL);
	}
	for (size_t i = measured->window.first; i < measured->window.end; i++)
		served += correlation->is_served[i];
	metrics_set(measured->metrics, METRIC_VM_SUBMITS_PER_FRAME, correlation->sent / measured->frames);
	metrics_set(measured->metrics, METRIC_VM_SERVED_SHARE, served / measured->frames);
}

static void judge(const struct correlation *correlation, struct recording *recording)
{
	const struct table *state = &recording->rankings.tables[RANKING_VIRGL_STATE];
	if (correlation->decoded < correlation->sent)
		finding_hint(findings_add(&recording->findings, FINDING_PROBE_INCOMPLETE,
		                          "%.0f of the guest's %.0f submits were not seen on the host.",
		                          correlation->sent - correlation->decoded, correlation->sent),
		             "The last ones may still have been on their way.");
	virgl_churn_judge(state, metrics_value(&correlation->measured.of_frames, METRIC_DEFAULT),
	                  &recording->findings);
}

void correlation_measure(struct trace *guest, struct trace *host, const struct strings *needed_metrics,
                         struct recording *recording)
{
	struct correlation correlation = {.guest = guest, .host = host};
	measured_init(&correlation.measured, recording, 0, needed_metrics);
	correlation.tallies = memory_zeroed(names_count(&host->names) + 1, sizeof(*correlation.tallies));
	correlation.is_served = memory_zeroed(recording->window.end + 1, sizeof(bool));
	read_guest(&correlation);
	classify_names(&correlation);
	for (size_t t = 0; t < host->track_count; t++) {
		if (host->tracks[t].details)
			read_host_track(&correlation, &host->tracks[t]);
	}
	for (uint32_t name = 1; correlation.decoded > 0 && name < names_count(&host->names); name++) {
		if (correlation.tallies[name].count > 0)
			rank(&correlation, name);
	}
	if (correlation.decoded > 0) {
		split_frame(&correlation);
		rankings_close(&recording->rankings);
		judge(&correlation, recording);
	} else if (correlation.measured.stream) {
		finding_hint(
			findings_add(
				&recording->findings, FINDING_PROBE_UNAVAILABLE,
				correlation.sent > 0
					? "The --beside command decoded none of the guest's VirGL submits."
					: "The program sent no VirGL submit, so no frame was followed to the "
					  "host."),
			"The guest needs a virtio-gpu with 3D, or GALLIUM_DRIVER=virpipe; the host must load "
			"virglrenderer dynamically.");
	}
	measured_finish(&correlation.measured);
	map_finish(&correlation.unmatched);
	free(correlation.submits);
	free(correlation.tallies);
	free(correlation.is_served);
}
