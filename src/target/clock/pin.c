#include "target/clock/pin.h"

#include "target/clock/shift.h"

#define MILLISECOND_NS INT64_C(1000000)
/* Where the clocks start: at an uptime of an hour, and at noon on 1 January 2024 UTC. */
#define FIRST_UPTIME_S INT64_C(3600)
#define FIRST_DATE_S INT64_C(1704110400)
/* Thirty years. A later deadline means never. */
#define LONGEST_NS INT64_C(1000000000000000000)

/* A sleep that comes this soon after a reading was probably worked out from it, as a frame limiter's is. */
#define RECENT_READING_NS INT64_C(50000)
/* The most real work that counts towards a wait. A longer wait is a time-out, and gets all of its time. */
#define MOST_CREDIT_NS (100 * MILLISECOND_NS)
/* A polling loop gains a share of what it has waited so far, within these bounds, at each reading. */
#define LEAST_POLL_GAIN_NS INT64_C(1000)
#define MOST_POLL_GAIN_NS INT64_C(100000)

enum {
	POLL_GAIN_DIVISOR = 16,
	/* Only the end of a loop tells a profiler from polling, so far more than a profiler reads in a frame.
	 */
	READINGS_OF_POLLING = 100000,
	READINGS_AN_IDLING = 200,
	/* Once a loop is known, by the places of so many readings, it is believed much sooner. */
	READERS_A_LOOP = 4,
	KNOWN_READERS = 16,
	READINGS_OF_KNOWN_POLLING = 16,
	/* Frames in a row whose one sleep is longer than the last: the program keeps a schedule. */
	GROWTHS_OF_SCHEDULE = 2,
};

static _Atomic int64_t frame_ns;      /* the time that the last present set */
static _Atomic int64_t frame_real_ns; /* when that was */
static _Atomic uint64_t steps;

static THREAD_LOCAL struct {
	int64_t now_ns;
	int64_t offset_ns; /* from pinned to real time, for waits */
	int64_t caught_ns; /* the offset at the end of the last wait */
	int64_t read_ns, read_real_ns;
	int64_t armed_ns, armed_real_ns;
	int64_t sleep_ns;
	int64_t slept_after_ns; /* the real time of the last reading before the last sleep */
	uint64_t step, sleep_step;
	uint32_t growths;
	/* These begin anew in each frame. */
	uint32_t sleeps, readings, polls;
	int64_t polled_ns;

	struct reader pollers[KNOWN_READERS];
	uint32_t poller_count;
} thread;

static int64_t larger(int64_t a, int64_t b)
{
	return a > b ? a : b;
}

bool pin_applies(clockid_t clock, const void *caller)
{
	return shift_header() && shift_header()->pin.step_ns && shift_concerns(clock, caller);
}

/* Brings the thread up to the latest present. */
static void catch_up(void)
{
	uint64_t step = atomic_load_explicit(&steps, memory_order_acquire);
	if (!thread.offset_ns)
		thread.offset_ns = thread.caught_ns = shift_running_ns() - thread.now_ns;
	if (step == thread.step)
		return;
	int64_t start_ns = frame_ns;
	/* A thread whose waits have covered the step keeps its own pace. */
	thread.offset_ns = start_ns > thread.now_ns ? frame_real_ns - start_ns : thread.caught_ns;
	thread.now_ns = larger(thread.now_ns, start_ns);
	thread.step = step;
	thread.sleeps = thread.readings = thread.polls = 0;
	thread.polled_ns = 0;
}

void framelab_clock_step(uint64_t *seen)
{
	struct wire_pin *pin = &shift_header()->pin;
	/* Of several windows that present in each frame, one leads. */
	if (*seen == 0 || *seen == steps) {
		catch_up();
		/* How long the program waited while it loaded is no part of its first frame. */
		int64_t due_ns =
			(steps == 0 ? thread.now_ns / pin->step_ns * pin->step_ns : frame_ns) + pin->step_ns;
		if (thread.now_ns > due_ns + 2 * MOST_POLL_GAIN_NS) {
			pin->long_steps++;
			pin->extra_ns += thread.now_ns - due_ns;
		}
		frame_ns = larger(due_ns, thread.now_ns);
		frame_real_ns = shift_running_ns();
		steps++;
	}
	*seen = steps;
}

static int64_t real_wait_ns(int64_t deadline_ns)
{
	int64_t real_ns = shift_running_ns();
	if (deadline_ns - thread.now_ns > MOST_CREDIT_NS)
		thread.offset_ns = real_ns - thread.now_ns;
	thread.offset_ns = larger(thread.offset_ns, real_ns - thread.now_ns - MOST_CREDIT_NS);
	return larger(deadline_ns + thread.offset_ns - real_ns, 0);
}

static void move_to(int64_t ns)
{
	if (ns <= thread.now_ns)
		return;
	thread.now_ns = ns;
	thread.caught_ns = shift_running_ns() - ns;
}

static bool is_known_poller(struct reader reader)
{
	for (uint32_t i = 0; i < thread.poller_count && i < KNOWN_READERS; i++) {
		if (thread.pollers[i].caller == reader.caller && thread.pollers[i].stack == reader.stack)
			return true;
	}
	return false;
}

static bool is_polling(struct reader reader)
{
	if (is_known_poller(reader)) {
		thread.polls =
			thread.readings > READINGS_OF_POLLING ? READINGS_OF_KNOWN_POLLING : thread.polls;
		return ++thread.polls > READINGS_OF_KNOWN_POLLING;
	}
	if (++thread.readings > READINGS_OF_POLLING)
		thread.pollers[thread.poller_count++ % KNOWN_READERS] = reader;
	/* A loop that reads from ever new places, such as a recursion, must end too. */
	return thread.readings > READINGS_OF_POLLING + READERS_A_LOOP;
}

/* It keeps the processor busy meanwhile, as the loop would have. */
static void gain_by_polling(void)
{
	int64_t gain_ns = larger(thread.polled_ns / POLL_GAIN_DIVISOR, LEAST_POLL_GAIN_NS);
	gain_ns = gain_ns < MOST_POLL_GAIN_NS ? gain_ns : MOST_POLL_GAIN_NS;
	while (real_wait_ns(thread.now_ns + gain_ns) > 0)
		continue;
	move_to(thread.now_ns + gain_ns);
	thread.polled_ns += gain_ns;
	thread.readings = 0;
}

int64_t pin_read_ns(struct reader reader)
{
	catch_up();
	if (is_polling(reader))
		gain_by_polling();
	thread.read_real_ns = shift_running_ns();
	return thread.read_ns = thread.now_ns;
}

void pin_note_idling(void)
{
	if (thread.readings > 0 && thread.readings < READINGS_OF_POLLING - READINGS_AN_IDLING)
		thread.readings += READINGS_AN_IDLING;
	else if (thread.readings > 0 && thread.readings < READINGS_OF_POLLING)
		thread.readings = READINGS_OF_POLLING;
}

struct timespec pin_to_clock(clockid_t clock, int64_t ns)
{
	bool is_date = clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI ||
	               clock == CLOCK_REALTIME_ALARM;
	return timespec_plus((struct timespec){.tv_sec = is_date ? FIRST_DATE_S : FIRST_UPTIME_S}, ns);
}

bool pin_deadline_is_of_date(const struct timespec *deadline)
{
	return deadline->tv_sec >= FIRST_DATE_S / 2;
}

int64_t pin_from_deadline(const struct timespec *deadline)
{
	int64_t first_s = pin_deadline_is_of_date(deadline) ? FIRST_DATE_S : FIRST_UPTIME_S;
	if (deadline->tv_sec < first_s)
		return 0;
	return deadline->tv_sec - first_s >= LONGEST_NS / SECOND_NS
	               ? LONGEST_NS
	               : (deadline->tv_sec - first_s) * SECOND_NS + deadline->tv_nsec;
}

int64_t pin_wait_until(int64_t deadline_ns)
{
	catch_up();
	return deadline_ns > thread.now_ns ? real_wait_ns(deadline_ns) : 0;
}

void pin_reach(int64_t deadline_ns)
{
	move_to(deadline_ns);
}

int64_t pin_wait_for(int64_t length_ns)
{
	bool follows_reading = shift_running_ns() - thread.read_real_ns < RECENT_READING_NS;
	catch_up();
	if (!follows_reading || length_ns > MOST_CREDIT_NS)
		return length_ns;
	int64_t wait_ns = real_wait_ns(thread.now_ns + length_ns);
	return wait_ns < length_ns ? wait_ns : length_ns;
}

/*
 * One sleep in a frame leaves the clock alone, so that a build which sleeps more still sees the same frames.
 * A sleep counts from the last reading, so a loop that waits for another thread gains no more by waiting
 * longer.
 */
void pin_slept(int64_t length_ns)
{
	/* Sleeps with no reading between them are no loop on the clock, and count as one. */
	bool is_first = thread.sleeps == 0;
	thread.sleeps += is_first || thread.read_real_ns != thread.slept_after_ns;
	thread.slept_after_ns = thread.read_real_ns;
	if (is_first && thread.growths < GROWTHS_OF_SCHEDULE) {
		bool has_grown = thread.sleep_step + 1 == thread.step && length_ns > thread.sleep_ns;
		thread.growths = has_grown ? thread.growths + 1 : 0;
		thread.sleep_step = thread.step;
		thread.sleep_ns = length_ns;
	}
	/* A long sleep while the program loads may be there to calibrate a counter. */
	if ((thread.step == 0 && length_ns > MOST_CREDIT_NS) || thread.sleeps > 1 ||
	    thread.growths >= GROWTHS_OF_SCHEDULE)
		move_to(thread.read_ns + (length_ns < LONGEST_NS ? length_ns : 0));
}

int64_t pin_arm(int64_t deadline_ns)
{
	catch_up();
	if (shift_running_ns() >= thread.armed_real_ns)
		move_to(thread.armed_ns);
	int64_t wait_ns = pin_wait_until(deadline_ns);
	thread.armed_ns = deadline_ns;
	thread.armed_real_ns = shift_running_ns() + wait_ns;
	return wait_ns;
}
