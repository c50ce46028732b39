#include "analyze/probes/bound.h"

#include <math.h>
#include <string.h>

#include "analyze/frames/cap.h"
#include "analyze/probes/profile_figures.h"
#include "base/memory.h"

/* The probe adds this much to each call, outside and inside the time that it reports for the call. */
#define OUTSIDE_CALL_NS 20.0
#define INSIDE_CALL_NS 10.0
/* A fence and an image a frame are how any program keeps pace. More waits than this are round trips. */
#define ORDINARY_WAITS 4.5
#define ORDINARY_PAGE_WAITS 0.5
/* A part bounds alone if it has this much of the frame, and the next has less than this much of it. */
#define MIN_BOUNDING_SHARE 0.35
#define RIVAL_SHARE 0.6
/* A side that is this busy beside the bounding one takes its place at once. */
#define SECOND_SIDE_SHARE 0.75
/* Under a cap, frames with no drawing are at most this much shorter, and this much of a delay is taken up. */
#define CAPPED_GAIN 0.15
#define TAKEN_UP_SHARE 0.6
/* If another thread runs for this share of a thread's blocked time, that is what the thread waits for. */
#define AWAITED_WORK_SHARE 0.7
/* A thread that stays this busy in frames that a delay has made longer is not what they wait for. */
#define INDEPENDENT_SHARE 0.92
/* A thread that spins until its time has come keeps the frame time this well, whatever its work. */
#define SPINNING_CAP_CHANGE 0.03
/* With fewer calls a frame than this, it is not their number that costs. */
#define MANY_CALLS 100
/* From this many triangles a pixel on, rasterising them may cost more than shading. */
#define SMALL_TRIANGLES 0.25
/* A part that is smaller is not worth a run of its own. */
#define NEGLIGIBLE_SHARE 0.02
#define NO_ROW SIZE_MAX

/* Returns 0 for a missing metric. A probe reports a wait or a call only if the program made it. */
static double amount_of(const struct probed_run *run, const char *name)
{
	return fmax(metrics_value(&run->metrics, name), 0);
}

static bool has_role(const struct table *threads, size_t row, const char *role)
{
	const struct cell *cell = table_cell(threads, row, threads->column_count - 1);
	return cell->kind == CELL_TEXT && string_equal(cell->text, role);
}

static double of_busiest_other(const struct probed_run *run, const char *column)
{
	const struct table *threads = &run->rankings.tables[RANKING_THREADS];
	for (size_t row = 0; row < table_row_count(threads); row++) {
		if (!has_role(threads, row, ROLE_PRESENTS))
			return ranking_figure(threads, row, column);
	}
	return 0;
}

static double busiest_other_ns(const struct probed_run *run)
{
	return of_busiest_other(run, "running_per_frame_ns");
}

/* With the time for which it waited for a core. */
static double busiest_other_unblocked_ns(const struct probed_run *run)
{
	return busiest_other_ns(run) + of_busiest_other(run, "runnable_per_frame_ns");
}

/*
 * Whether most of an added delay vanished into time that the frame spent waiting anyway.
 *
 *     |##......|  ->  |##ddd...|      taken up, as under a cap
 *     |########|  ->  |########ddd|   not taken up
 */
static bool takes_delay_up(const struct diagnosis *diagnosis)
{
	const struct trial_result *bare = &diagnosis->trials[TRIAL_NO_DRAWS];
	double grown_ns = diagnosis->trials[TRIAL_DELAYED].mean_ns -
	                  (isnan(bare->mean_ns) ? diagnosis->frame_ns : bare->mean_ns);
	return grown_ns < diagnosis->delay_ns * (1 - TAKEN_UP_SHARE);
}

/*
 * A presenting thread that takes a delay up has time to spare. If it then waits or spins for another thread,
 * that one sets the pace. Returns its row, or NO_ROW.
 */
static size_t find_pacer(const struct table *threads, const struct diagnosis *diagnosis)
{
	for (size_t row = 0; takes_delay_up(diagnosis) && row < table_row_count(threads); row++) {
		if (has_role(threads, row, ROLE_UPSTREAM))
			return row;
	}
	return NO_ROW;
}

/* The share of the frame for which that thread is blocked, or NaN if there is none. */
static double upstream_wait_share(const struct probed_run *run, const struct diagnosis *diagnosis)
{
	const struct table *threads = &run->rankings.tables[RANKING_THREADS];
	size_t row = find_pacer(threads, diagnosis);
	if (row == NO_ROW)
		return NAN;
	return fmin(ranking_figure(threads, row, "blocked_per_frame_ns") /
	                    metrics_value(&run->metrics, METRIC_DEFAULT),
	            1);
}

/* Whether the busiest other thread just works all the time, beside frames that do not depend on it. */
static bool other_is_independent(const struct bound_evidence *evidence, const struct diagnosis *diagnosis)
{
	const struct probed_run *run = &evidence->delayed;
	return !takes_delay_up(diagnosis) &&
	       busiest_other_unblocked_ns(run) >
	               metrics_value(&run->metrics, METRIC_DEFAULT) * INDEPENDENT_SHARE;
}

/* A submit that is only made to be waited for is half of a round trip. */
static double round_trip_submits_ns(const struct probed_run *run)
{
	static const char *const names[] = {"vkQueueSubmit", "vkQueueSubmit2", "vkQueueSubmit2KHR",
	                                    "glFlush"};
	double trips = fmax(amount_of(run, METRIC_CALLS_WAITS_PER_FRAME) - ORDINARY_WAITS, 0);
	double total_ns = 0;
	for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
		AUTO_FREE char *count = string_format("call=%s/per_frame", names[i]);
		AUTO_FREE char *time = string_format("call=%s/per_frame_ns", names[i]);
		total_ns += amount_of(run, time) * fmin(trips / fmax(amount_of(run, count), 1), 1);
	}
	return total_ns;
}

/* Adds the parts of the presenting thread's frame, scaled to make up `rest` of the untouched one. */
static bool share_out(const struct probed_run *run, const struct diagnosis *diagnosis, double rest,
                      bool may_await_other, double shares[BOUND_PART_COUNT])
{
	double frame_ns = metrics_value(&run->metrics, METRIC_DEFAULT);
	double calls = amount_of(run, METRIC_CALLS_PER_FRAME);
	double in_calls_ns = amount_of(run, METRIC_CALLS_PRESENTING_PER_FRAME_NS);
	double in_waits_ns =
		fmin(amount_of(run, METRIC_CALLS_PRESENTING_WAIT_PER_FRAME_NS) + round_trip_submits_ns(run),
	             in_calls_ns);
	/* A page's present is all but its animation callbacks, and so holds its other scripts too. */
	double in_present_ns = fmin(amount_of(run, METRIC_FRAMES_PRESENT_MEAN_NS),
	                            fmax(frame_ns - amount_of(run, METRIC_BROWSER_SCRIPT_PER_FRAME_NS), 0));
	double outside_ns = fmax(frame_ns - in_calls_ns - in_present_ns - calls * OUTSIDE_CALL_NS, 0);
	double off_ns = metrics_value(&run->metrics, METRIC_SCHED_BLOCKED_PER_FRAME_NS);
	if (isnan(off_ns))
		off_ns = frame_ns - metrics_value(&run->metrics, METRIC_FRAMES_CPU_MEAN_NS);
	/* A thread whose time is unknown must not pass for one that never works. */
	if (!(frame_ns > 0) || isnan(off_ns))
		return false;
	/* The least that it can have been blocked outside the graphics API. */
	double blocked_ns =
		fmin(outside_ns,
	             fmax(fmax(off_ns - in_waits_ns - in_present_ns, outside_ns - (frame_ns - off_ns)), 0));
	double parts[BOUND_PART_COUNT] = {
		[BOUND_DRIVER] = fmax(in_calls_ns - in_waits_ns - calls * INSIDE_CALL_NS, 0),
		[BOUND_PRESENT] = in_present_ns,
		[BOUND_SYNC] = in_waits_ns,
		[BOUND_LOCK] = fmin(amount_of(run, METRIC_LOCK_PRESENTING_WAIT_PER_FRAME_NS), outside_ns),
	};
	double other_wait_ns = fmax(blocked_ns - parts[BOUND_LOCK], 0);
	bool awaits_other =
		may_await_other && busiest_other_unblocked_ns(run) >= other_wait_ns * AWAITED_WORK_SHARE;
	parts[BOUND_SLEEP] = awaits_other ? 0 : other_wait_ns;
	double upstream_wait = upstream_wait_share(run, diagnosis);
	if (!isnan(upstream_wait))
		parts[BOUND_SLEEP] = fmin(upstream_wait * frame_ns, outside_ns - parts[BOUND_LOCK]);
	parts[BOUND_CPU] = outside_ns - parts[BOUND_LOCK] - parts[BOUND_SLEEP];
	double sum_ns = outside_ns + parts[BOUND_DRIVER] + parts[BOUND_PRESENT] + parts[BOUND_SYNC];
	for (size_t i = 0; i < BOUND_PART_COUNT; i++)
		shares[i] += rest * parts[i] / sum_ns;
	return true;
}

/* Taking more away cannot make a frame longer, so what says so is noise. */
static double left_after(const struct diagnosis *diagnosis, enum trial trial, double before)
{
	return fmin(1 + diagnosis->trials[trial].change, before);
}

/*
 * A program that misses its cap meets it once its drawing is taken away. What it then waits in the present is
 * no cost of presenting: it was filled by the GPU's work. Returns the share that only lifting the cap would
 * gain.
 */
static double move_cap_wait(const struct diagnosis *diagnosis, double shares[BOUND_PART_COUNT])
{
	double wait = shares[BOUND_PRESENT];
	enum bound filler =
		shares[BOUND_FRAGMENT] >= shares[BOUND_GEOMETRY] ? BOUND_FRAGMENT : BOUND_GEOMETRY;
	if (shares[filler] <= CAPPED_GAIN || !takes_delay_up(diagnosis))
		return 0;
	shares[BOUND_PRESENT] = 0;
	shares[filler] += wait;
	return wait;
}

static bool makes_round_trips(const struct bound_evidence *evidence)
{
	return amount_of(&evidence->one_triangle, METRIC_CALLS_WAITS_PER_FRAME) >
	       (evidence->is_page ? ORDINARY_PAGE_WAITS : ORDINARY_WAITS);
}

/* The run under the probes in which the experiments took most away. */
static const struct probed_run *bare_run(const struct bound_evidence *evidence,
                                         const struct diagnosis *diagnosis)
{
	if (!isfinite(diagnosis->trials[TRIAL_NO_DRAWS].change))
		return &evidence->untouched;
	return makes_round_trips(evidence) ? &evidence->one_triangle : &evidence->no_draws;
}

/*
 * Splits the frame by what each experiment saves, and splits the rest by the probes.
 *
 *     untouched      |--rest--|--draws--|--geometry--|--fragments--|
 *     no fragments   |--rest--|--draws--|--geometry--|
 *     one triangle   |--rest--|--draws--|
 *     no draws       |--rest--|
 *
 * Returns false if the probes failed, or if there are no experiments and much of the time is in the API.
 */
static bool find_shares(const struct bound_evidence *evidence, struct diagnosis *diagnosis,
                        bool may_await_other, double *cap_share)
{
	double shares[BOUND_PART_COUNT] = {0};
	bool has_trials = isfinite(diagnosis->trials[TRIAL_NO_DRAWS].change);
	double without_fragments = left_after(diagnosis, TRIAL_NO_FRAGMENTS, 1);
	double without_geometry = left_after(diagnosis, TRIAL_ONE_TRIANGLE, without_fragments);
	double without_draws = left_after(diagnosis, TRIAL_NO_DRAWS, without_geometry);
	/* With nothing drawn, a round trip has nothing to wait for and would seem free. */
	bool keeps_draws = makes_round_trips(evidence);
	shares[BOUND_FRAGMENT] = 1 - without_fragments;
	shares[BOUND_GEOMETRY] = without_fragments - without_geometry;
	shares[BOUND_DRIVER] = keeps_draws ? 0 : without_geometry - without_draws;
	const struct probed_run *probed = bare_run(evidence, diagnosis);
	if (!share_out(probed, diagnosis, keeps_draws ? without_geometry : without_draws, may_await_other,
	               shares))
		return false;
	*cap_share = move_cap_wait(diagnosis, shares);
	/* A page's calls are only queued, and the browser carries them out while the page waits for its next
	 * frame. */
	if (evidence->is_page && amount_of(&evidence->untouched, METRIC_CALLS_PER_FRAME) >= MANY_CALLS) {
		shares[BOUND_DRIVER] += shares[BOUND_PRESENT];
		shares[BOUND_PRESENT] = 0;
	}
	/* Without the experiments, time in the API could be any of the GPU's. */
	if (!has_trials &&
	    shares[BOUND_DRIVER] + shares[BOUND_PRESENT] + shares[BOUND_SYNC] > MIN_BOUNDING_SHARE)
		return false;
	for (size_t i = 0; i < BOUND_PART_COUNT; i++)
		diagnosis->shares[i] = shares[i];
	return true;
}

/*
 * On a software renderer, the GPU is the threads' work that goes with the pixels and the vertices. What a
 * draw costs however small it is, is the driver's, on whichever thread.
 */
static double hidden_share_of(const struct bound_evidence *evidence, const struct diagnosis *diagnosis)
{
	double lost_ns = busiest_other_ns(&evidence->untouched) - busiest_other_ns(&evidence->one_triangle);
	if (!diagnosis->is_software)
		return evidence->gpu_load;
	if (evidence->one_triangle.metrics.count == 0)
		return NAN;
	return fmin(fmax(lost_ns, 0) / metrics_value(&evidence->untouched.metrics, METRIC_DEFAULT), 1);
}

/*
 * The frame rate is capped if neither less work nor more changes it: drawing nothing gains little, and a
 * delay is taken up. A wait for a lock, for another thread or for a readback can behave like that too, and
 * must not count. So a lock never counts, and CPU time and round trips need a further sign of a cap.
 */
static bool is_capped(const struct bound_evidence *evidence, const struct diagnosis *diagnosis,
                      enum bound largest)
{
	const struct trial_result *trials = diagnosis->trials;
	bool spins = fabs(trials[TRIAL_DELAYED].change) < SPINNING_CAP_CHANGE &&
	             busiest_other_ns(&evidence->untouched) < diagnosis->frame_ns * AWAITED_WORK_SHARE;
	if (largest == BOUND_LOCK)
		return false;
	/* The delay does not reach the thread that sets the pace, so only the rate can show a limiter there.
	 */
	bool is_paced_upstream = !isnan(upstream_wait_share(bare_run(evidence, diagnosis), diagnosis));
	if (is_paced_upstream && largest == BOUND_SLEEP && !cap_is_usual(diagnosis->frame_ns))
		return false;
	if (largest == BOUND_CPU && !evidence->looks_capped && !spins)
		return false;
	if (largest == BOUND_SYNC && !evidence->looks_capped && makes_round_trips(evidence))
		return false;
	if (trials[TRIAL_NO_DRAWS].change < -CAPPED_GAIN)
		return false;
	return takes_delay_up(diagnosis);
}

/* Returns other advice where the usual advice for that bound would mislead, or else NULL. */
static const char *special_advice(const struct bound_evidence *evidence, enum bound bound)
{
	const struct metrics *metrics = &evidence->untouched.metrics;
	if (bound == BOUND_DRIVER && metrics_value(metrics, METRIC_CALLS_PER_FRAME) < MANY_CALLS)
		return "The calls are few, so see which of them takes the time.";
	if (bound == BOUND_FRAGMENT &&
	    metrics_value(metrics, METRIC_CALLS_VERTICES_PER_FRAME) / 3 > evidence->pixels * SMALL_TRIANGLES)
		return "That includes rasterising, and the triangles are many for the pixels: fewer of them "
		       "may gain more than cheaper pixels. `framelab sweep` over the resolution tells which.";
	return NULL;
}

static void advise(const struct bound_evidence *evidence, struct diagnosis *diagnosis, enum bound bound)
{
	static const struct {
		const char *advice, *command;
	} steps[BOUND_CAPPED + 1] = {
		[BOUND_CPU] = {"Look at the functions that take the time.",
	                       "record --with stacks --duration 5s"},
		[BOUND_DRIVER] = {"Make fewer calls: batch the draws, and leave out redundant state changes.",
	                          "record --with calls --duration 5s"},
		[BOUND_PRESENT] =
			{"That stays when nothing is drawn, and no call accounts for it: it is the copy to "
	                 "the window, the compositor, or work that the driver puts off until then. Try a "
	                 "smaller window or another present mode.",
	                 "record --with stacks,sched --duration 5s"},
		[BOUND_FRAGMENT] = {"Draw fewer or cheaper pixels. `framelab sweep` over the resolution "
	                            "shows how the cost scales.",
	                            "record --with passes --duration 5s"},
		[BOUND_GEOMETRY] = {"Draw fewer or cheaper vertices, or dispatch less.",
	                            "record --with passes --duration 5s"},
		[BOUND_SYNC] = {"Read results a frame or two later, through a buffer and a fence.",
	                        "record --with calls,sched --duration 5s"},
		[BOUND_LOCK] = {"Hold the lock for less long.", "record --with locks,sched --duration 5s"},
		[BOUND_SLEEP] = {"See what the presenting thread waits for.",
	                         "record --with sched --duration 5s"},
		[BOUND_CAPPED] = {"Lift the cap, by the program's own setting if it is a limiter, to see "
	                          "what lies behind it.",
	                          "diagnose --no-vsync"},
	};
	const char *special = special_advice(evidence, bound);
	const struct table *threads = &bare_run(evidence, diagnosis)->rankings.tables[RANKING_THREADS];
	size_t pacer = find_pacer(threads, diagnosis);
	if (bound == BOUND_SLEEP && pacer != NO_ROW)
		diagnosis->advice = string_format("The presenting thread waits for the thread %s, which "
		                                  "sleeps or waits in turn. If that is a limiter, lift it.",
		                                  table_cell(threads, pacer, 0)->text);
	else
		diagnosis->advice = string_copy(special ? special : steps[bound].advice);
	const char *command = steps[bound].command;
	if (evidence->is_page && bound != BOUND_CAPPED && !strstr(command, "calls") &&
	    !strstr(command, "passes"))
		command = "record --with browser-trace --duration 5s";
	diagnosis->next_command = string_copy(command);
}

/* Only these two parts come from an experiment alone. With too few pairs there is no interval. */
static bool is_within_noise(const struct diagnosis *diagnosis, enum bound part)
{
	if (part != BOUND_FRAGMENT && part != BOUND_GEOMETRY)
		return false;
	const struct trial_result *trial =
		&diagnosis->trials[part == BOUND_FRAGMENT ? TRIAL_NO_FRAGMENTS : TRIAL_ONE_TRIANGLE];
	return trial->low < 0 && trial->high > 0;
}

/*
 * `first` and `second` are the largest parts. Unless a cap holds the frame, `first` is the bound if it is
 * large and clearly ahead. The bound is mixed if it is small, if `second` is near it, or if it is on the
 * CPU's side while the GPU is nearly as busy.
 */
static void conclude(const struct bound_evidence *evidence, struct diagnosis *diagnosis, enum bound first,
                     enum bound second, double cap_share)
{
	const double *shares = diagnosis->shares;
	bool is_gpus = first == BOUND_FRAGMENT || first == BOUND_GEOMETRY || first == BOUND_SYNC;
	diagnosis->bound = BOUND_MIXED;
	if (first == BOUND_SYNC)
		diagnosis->most_gain = shares[first];
	else if (is_gpus)
		diagnosis->most_gain = shares[first] - cap_share;
	else
		diagnosis->most_gain = fmin(shares[first], 1 - diagnosis->hidden_share);
	if (is_capped(evidence, diagnosis, first)) {
		diagnosis->bound = first = BOUND_CAPPED;
		diagnosis->most_gain = NAN;
		diagnosis->summary = string_format(
			"The frame rate is capped at %s Hz: neither less work nor more changes it.",
			format_number(1e9 / diagnosis->frame_ns).text);
	} else if (!is_gpus && diagnosis->hidden_share >= SECOND_SIDE_SHARE) {
		diagnosis->summary = string_format(
			"Both sides bound the frame at once: %s, and the GPU, which is busy for %.0f%% of "
			"it. Fixing one gains little: at most %.0f%%.",
			bound_meanings[first], diagnosis->hidden_share * 100, diagnosis->most_gain * 100);
	} else if (shares[first] < MIN_BOUNDING_SHARE || shares[second] >= shares[first] * RIVAL_SHARE) {
		diagnosis->summary =
			string_format("No one part bounds the frame: the largest are %s (%.0f%%) and %s "
		                      "(%.0f%%). Fixing one gains little alone: at most %.0f%%.",
		                      bound_meanings[first], shares[first] * 100, bound_meanings[second],
		                      shares[second] * 100, diagnosis->most_gain * 100);
	} else if (is_within_noise(diagnosis, first)) {
		diagnosis->bound = first;
		diagnosis->most_gain = NAN;
		diagnosis->summary =
			string_format("The frame is probably bound by %s, but the host was too noisy to be "
		                      "sure, or to say what a fix could save: that experiment's interval "
		                      "contains 0%%. More --pairs would tell.",
		                      bound_meanings[first]);
	} else {
		diagnosis->bound = first;
		diagnosis->summary = string_format(
			"The frame is bound by %s. Fixing that could save at most %.0f%% of it, or %s.",
			bound_meanings[first], diagnosis->most_gain * 100,
			format_duration(diagnosis->most_gain * diagnosis->frame_ns).text);
	}
	advise(evidence, diagnosis, first);
}

void bound_judge(const struct bound_evidence *evidence, struct diagnosis *diagnosis)
{
	double cap_share = 0;
	if (!find_shares(evidence, diagnosis, !other_is_independent(evidence, diagnosis), &cap_share)) {
		diagnosis->summary = string_copy(
			"The bound is unknown: the experiments or the probes did not work on this program.");
		diagnosis->next_command = string_copy("record --with calls,stacks --duration 5s");
		return;
	}
	enum bound first = 0;
	enum bound second = 1;
	for (enum bound part = 1; part < BOUND_PART_COUNT; part++) {
		if (diagnosis->shares[part] > diagnosis->shares[first]) {
			second = first;
			first = part;
		} else if (diagnosis->shares[part] > diagnosis->shares[second]) {
			second = part;
		}
	}
	diagnosis->hidden_share = hidden_share_of(evidence, diagnosis);
	conclude(evidence, diagnosis, first, second, cap_share);
}

struct bound_needs bound_find_needs(const struct bound_evidence *evidence, const struct diagnosis *diagnosis)
{
	struct diagnosis alone = *diagnosis;
	struct diagnosis awaiting = *diagnosis;
	double cap_share = 0;
	double round_trips = amount_of(&evidence->untouched, METRIC_CALLS_WAITS_PER_FRAME);
	if (!find_shares(evidence, &alone, false, &cap_share) ||
	    !find_shares(evidence, &awaiting, true, &cap_share))
		return (struct bound_needs){.one_triangle = true, .delayed = true, .stacks = true};
	const double *shares = awaiting.shares;
	double of_gpu = fmax(shares[BOUND_FRAGMENT], shares[BOUND_GEOMETRY]);
	bool gpu_is_largest = of_gpu >= 1 - shares[BOUND_FRAGMENT] - shares[BOUND_GEOMETRY];
	return (struct bound_needs){
		.one_triangle = !gpu_is_largest ||
	                        round_trips > (evidence->is_page ? ORDINARY_PAGE_WAITS : ORDINARY_WAITS),
		.delayed = shares[BOUND_CPU] - alone.shares[BOUND_CPU] >= NEGLIGIBLE_SHARE,
		.stacks = shares[BOUND_CPU] >= DIAGNOSIS_EXAMINED_SHARE,
	};
}
