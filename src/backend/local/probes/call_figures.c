#include <math.h>
#include <string.h>

#include "backend/local/probes/figures.h"
#include "base/memory.h"

/* This is a share of the time by which hitches exceed normal frames. */
#define MIN_COMPILING_SHARE 0.2

enum {
	/* A leak needs this many in each half of the measured frames. */
	MIN_LEAKED_OBJECTS = 5
};

static void measure_call(const struct account *call, const struct measured *measured)
{
	double frames = measured->frames;
	double blocked_ns = fmin(call->blocked_ns, call->all.ns);
	double own_ns = call->all.ns - blocked_ns;
	const char *role = NULL;
	if (call->role == WIRE_ROLE_WAITS)
		role = "waits";
	else if (call->role == WIRE_ROLE_COMPILES)
		role = "compiles";
	rankings_add(measured->rankings, RANKING_CALLS, call->name,
	             (double[]){own_ns / frames, call->all.count / frames, own_ns / call->all.count,
	                        blocked_ns > 0 ? blocked_ns / frames : NAN, call->whole_run.count},
	             (const char *const[]){role});
	if (call->redundant.count > 0)
		rankings_add(measured->rankings, RANKING_REDUNDANT, call->name,
		             (double[]){fmax(call->redundant.ns - call->redundant_blocked_ns, 0) / frames,
		                        call->redundant.count / frames,
		                        call->redundant.count / call->all.count},
		             NULL);
	if (call->all.count == 0)
		return;
	/* A program has a few hundred at most, and a count is worth comparing however cheap the call. */
	measured_add(measured, 0, "call", call->name, "per_frame", call->all.count / frames);
	if (!stream_is_of_page(measured->stream))
		measured_add(measured, 0, "call", call->name, "redundant_per_frame",
		             call->redundant.count / frames);
	measured_add(measured, 0, "call", call->name, "per_frame_ns", own_ns / frames);
	measured_add(measured, 0, "call", call->name, "total_ns", own_ns);
}

static void measure_totals(const struct probe_totals *probe_totals)
{
	const struct account *fixed = probe_totals->accounts;
	struct sums all = {0};
	struct sums redundant = {0};
	struct sums waits = {0};
	double presenter_ns[2] = {0};
	double compiles = 0;
	double blocked_ns = 0;
	for (const struct account *call = probe_totals->accounts;
	     call < probe_totals->accounts + probe_totals->account_count; call++) {
		if (!account_is_of_call(call))
			continue;
		bool is_wait = call->role == WIRE_ROLE_WAITS;
		all.count += call->all.count;
		all.ns += call->all.ns;
		redundant.count += call->redundant.count;
		redundant.ns += fmax(call->redundant.ns - call->redundant_blocked_ns, 0);
		blocked_ns += fmin(call->blocked_ns, call->all.ns);
		if (is_wait) {
			waits.count += call->all.count;
			waits.ns += call->all.ns;
		}
		presenter_ns[is_wait] += call->presenter_ns;
		if (call->role == WIRE_ROLE_COMPILES)
			compiles += call->all.count;
	}
	const struct {
		const char *name;
		double sum;
	} figures[] = {
		{"per_frame", all.count},
		{"per_frame_ns", all.ns},
		{"draws_per_frame", fixed[WIRE_DRAWS].all.count},
		{"vertices_per_frame", fixed[WIRE_DRAWS].all.amount},
		{"dispatches_per_frame", fixed[WIRE_DISPATCHES].all.count},
		{"passes_per_frame", fixed[WIRE_PASSES].all.count},
		{"uploaded_per_frame_bytes", fixed[WIRE_UPLOADS].all.amount},
		{"redundant_per_frame", redundant.count},
		{"redundant_per_frame_ns", redundant.ns},
		{"waits_per_frame", waits.count},
		{"wait_per_frame_ns", waits.ns},
		{"presenting_per_frame_ns", presenter_ns[0] + presenter_ns[1]},
		{"presenting_wait_per_frame_ns", presenter_ns[1]},
		{"blocked_per_frame_ns", blocked_ns},
		{"compiles_per_frame", compiles},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(figures); i++)
		metrics_set_under(probe_totals->measured->metrics, "calls/", figures[i].name,
		                  figures[i].sum / probe_totals->measured->frames);
}

/* A page's script counts other things than the wrappers of GL and Vulkan. */
static void measure_page(const struct probe_totals *probe_totals, bool counts_errors)
{
	const struct measured *measured = probe_totals->measured;
	const struct account *fixed = probe_totals->accounts;
	struct metrics *metrics = measured->metrics;
	size_t rank = 0;
	metrics_remove(metrics, METRIC_CALLS_UPLOADED_PER_FRAME_BYTES);
	metrics_remove(metrics, METRIC_CALLS_BLOCKED_PER_FRAME_NS);
	metrics_remove(metrics, METRIC_CALLS_REDUNDANT_PER_FRAME);
	metrics_remove(metrics, METRIC_CALLS_REDUNDANT_PER_FRAME_NS);
	metrics_set(metrics, METRIC_CALLS_INSTANCES_PER_FRAME,
	            fixed[WIRE_INSTANCES].all.amount / measured->frames);
	metrics_set(metrics, METRIC_CALLS_WORKGROUPS_PER_FRAME,
	            fixed[WIRE_DISPATCHES].all.amount / measured->frames);
	metrics_set(metrics, METRIC_CALLS_READBACKS_PER_FRAME,
	            fixed[WIRE_READBACKS].all.count / measured->frames);
	if (counts_errors)
		metrics_set(metrics, METRIC_CALLS_ERRORS_PER_FRAME,
		            fixed[WIRE_INVALID_CALLS].all.count / measured->frames);
	for (const struct account *size = fixed; size < fixed + probe_totals->account_count; size++) {
		if (size->role == WIRE_ROLE_DISPATCH_SIZE && size->all.count > 0)
			measured_add(measured, rank++, "dispatch", size->name, "per_frame",
			             size->all.count / measured->frames);
	}
}

/* Returns false for a kind that an earlier account has too. */
static bool count_objects(const struct probe_totals *probe_totals, const struct account *first, double row[3],
                          double *early)
{
	for (const struct account *call = probe_totals->accounts;
	     call < probe_totals->accounts + probe_totals->account_count; call++) {
		double sign = call->role == WIRE_ROLE_DESTROYS ? -1 : 1;
		if (!string_equal(call->object, first->object))
			continue;
		if (call < first)
			return false;
		row[0] += sign * call->all.amount;
		row[1] += sign * call->whole_run.amount;
		row[2] += fmax(sign, 0) * call->whole_run.amount;
		*early += sign * call->first_half_amount;
	}
	return true;
}

/*
 * A kind of object leaks if its number grows by MIN_LEAKED_OBJECTS in each half of the measured frames.
 *
 *     first half | second half
 *      + + + + + | + + + + +      a leak
 *      + + + + + |                no leak: the objects were created once
 *      + - + - + | - + - + -      no leak: they are destroyed again
 *
 * What is left at the end counts only if the program exited: one that framelab ended could not clean up.
 */
static void judge_objects(const struct probe_totals *probe_totals, bool has_exited, struct findings *findings)
{
	struct text leaks = {0};
	double all = 0;
	for (const struct account *call = probe_totals->accounts;
	     call < probe_totals->accounts + probe_totals->account_count; call++) {
		double row[3] = {0};
		double early = 0;
		if (!call->object || !*call->object)
			continue;
		if (!count_objects(probe_totals, call, row, &early))
			continue;
		if (row[has_exited] <= 0)
			continue;
		row[1] = has_exited ? row[1] : NAN;
		rankings_add(probe_totals->measured->rankings, RANKING_OBJECTS, call->object, row, NULL);
		all += row[0];
		if (early >= MIN_LEAKED_OBJECTS && row[0] - early >= MIN_LEAKED_OBJECTS)
			text_printf(&leaks, "%s%.0f of the kind %s", leaks.length ? ", " : "", row[0],
			            call->object);
	}
	if (probe_totals->measured->stream)
		metrics_set(probe_totals->measured->metrics, METRIC_CALLS_OBJECT_GROWTH, all);
	if (leaks.length)
		finding_hint(findings_add(findings, FINDING_OBJECT_LEAK,
		                          "All through the measured frames, objects were created and not "
		                          "destroyed: %s.",
		                          text_string(&leaks)),
		             "Unless the scene keeps growing, that is a leak.");
	text_finish(&leaks);
}

static void judge_compiles(const struct probe_totals *probe_totals, struct findings *findings)
{
	const struct measured *measured = probe_totals->measured;
	const struct account *worst = NULL;
	struct sums compiles = {0};
	double excess_ns = 0;
	for (const struct account *call = probe_totals->accounts;
	     call < probe_totals->accounts + probe_totals->account_count; call++) {
		if (call->role != WIRE_ROLE_COMPILES || call->in_hitches.count == 0)
			continue;
		compiles.count += call->in_hitches.count;
		compiles.ns += call->in_hitches.ns;
		if (!worst || call->in_hitches.ns > worst->in_hitches.ns)
			worst = call;
	}
	if (!worst)
		return;
	for (size_t i = measured->window.first; i < measured->window.end; i++) {
		if (measured->is_hitch[i])
			excess_ns += (double)measured->stream->frames[i].interval_ns -
			             metrics_value(&measured->of_frames, METRIC_FRAMES_INTERVAL_MEDIAN_NS);
	}
	finding_hint(
		findings_add(
			findings, FINDING_SHADER_HITCH,
			"Shaders were compiled inside hitches: %s took %s of their %s, most of it in %s.",
			format_count((uint64_t)compiles.count, "call").text,
			format_duration(compiles.ns).text, format_duration(excess_ns).text, worst->name),
		"Compile them while loading, or keep a pipeline cache.%s",
		compiles.ns < excess_ns * MIN_COMPILING_SHARE
			? " Drivers often finish the work at the first draw."
			: "");
}

void figures_of_calls(const struct probe_totals *probe_totals, struct recording *recording)
{
	struct findings *findings = &recording->findings;
	struct rankings *rankings = probe_totals->measured->rankings;
	for (const struct account *call = probe_totals->accounts;
	     call < probe_totals->accounts + probe_totals->account_count; call++) {
		if (account_is_of_call(call))
			measure_call(call, probe_totals->measured);
	}
	if (!rankings->tables[RANKING_CALLS].columns) {
		finding_hint(findings_add(findings, FINDING_PROBE_UNAVAILABLE,
		                          "--with calls saw no graphics call."),
		             "A program has to load its graphics library dynamically, and a page has to draw "
		             "from its main thread.");
		return;
	}
	measure_totals(probe_totals);
	if (stream_is_of_page(recording_stream(recording))) {
		measure_page(probe_totals, !(recording->probes & 1U << PROBE_SCHED));
	} else {
		rankings_open(rankings, RANKING_REDUNDANT);
		rankings_open(rankings, RANKING_OBJECTS);
		judge_objects(probe_totals, recording->ending == ENDING_EXITED, findings);
	}
	judge_compiles(probe_totals, findings);
	if (probe_totals->accounts[WIRE_UNSEEN_CALLS].whole_run.count > 0)
		finding_hint(
			findings_add(findings, FINDING_PROBE_INCOMPLETE,
		                     "--with calls could not follow every call, so its counts are too low."),
			"It follows one GL library in a process, 32 Vulkan devices and 65,000 command "
			"buffers.");
}
