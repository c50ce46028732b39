/*
 * The recorder and the host's readers at once, in one process and on one mapping, so that ThreadSanitizer
 * sees both ends. The test's own counters are relaxed: any other order would hide a missing one in the
 * product.
 */
#include <pthread.h>
#include <sched.h>

#include "backend/local/events.h"
#include "inject/recorder/events.h"
#include "inject/recorder/recorder.h"
#include "process/channel.h"
#include "unit.h"

enum {
	WRITERS = 3,
	RING_FRAMES = WIRE_RING_BYTES / sizeof(struct wire_frame),
	FRAMES = 3 * RING_FRAMES,
	SCOPES = 10 * WIRE_BLOCK_WORDS,
	/* A writer waits for the reader this often, so that it reuses room and never runs out of it. */
	BATCH = 1000,
};

static struct channel channel;
static _Atomic uint64_t readings;
static _Atomic unsigned finished_writers;

/* Reporting the same race for every record would take hours. */
const char *sanitizer_options(void) __asm__("__tsan_default_options");
const char *sanitizer_options(void)
{
	return "halt_on_error=1";
}

/* Before the recorder's own constructor looks for it. */
__attribute__((constructor(101))) static void open_channel(void)
{
	struct error error;
	if (!channel_init(&channel, WIRE_ON_PRESENT, false, false, &error))
		abort();
	AUTO_FREE char *path = string_format("/proc/self/fd/%d", channel.fd);
	setenv(WIRE_VARIABLE, path, 1);
}

static void await_reader(void)
{
	uint64_t before = atomic_load_explicit(&readings, memory_order_relaxed);
	while (atomic_load_explicit(&readings, memory_order_relaxed) < before + 2)
		sched_yield();
}

static void *finish_writer(void)
{
	atomic_fetch_add_explicit(&finished_writers, 1, memory_order_relaxed);
	return NULL;
}

static void run_both_ends(void *(*write)(void *unused), void (*read)(void *self), void *self)
{
	pthread_t threads[WRITERS];
	finished_writers = 0;
	for (size_t i = 0; i < WRITERS; i++)
		assert_int_equal(pthread_create(&threads[i], NULL, write, NULL), 0);
	while (atomic_load_explicit(&finished_writers, memory_order_relaxed) < WRITERS) {
		read(self);
		atomic_fetch_add_explicit(&readings, 1, memory_order_relaxed);
		sched_yield();
	}
	for (size_t i = 0; i < WRITERS; i++)
		pthread_join(threads[i], NULL);
	read(self);
}

static void describe(void *self, struct recorder_stream *stream, struct wire_description *into)
{
	into->width = 1;
}

static void *present(void *unused)
{
	struct recorder_stream *stream = recorder_stream(WIRE_API_SDK, NULL, (uint64_t)recorder_thread_id());
	for (int64_t number = 1; number <= FRAMES; number++) {
		recorder_frame(stream, 0, number, &(struct recorder_api){describe}, NULL);
		if (number % BATCH == 0)
			await_reader();
	}
	return finish_writer();
}

struct frame_reader {
	struct channel channel;
	uint64_t counts[WRITERS];
	uint64_t wrong_count;
};

static void take_frame(void *self, union wire_any_record *any)
{
	struct frame_reader *reader = self;
	if (any->record.type == WIRE_FRAME)
		reader->wrong_count += any->frame.number != ++reader->counts[any->record.stream % WRITERS] ||
		                       any->frame.present_ns != (int64_t)any->frame.number;
}

static void read_frames(void *self)
{
	channel_drain(&((struct frame_reader *)self)->channel, take_frame, self);
}

TEST(frames_arrive_whole_and_in_order_while_the_rings_wrap_around)
{
	struct frame_reader reader = {.channel.wire = recorder_wire()};
	assert_non_null(reader.channel.wire);
	run_both_ends(present, read_frames, &reader);
	assert_false(reader.channel.damaged);
	assert_int_equal(reader.wrong_count, 0);
	for (size_t i = 0; i < WRITERS; i++)
		assert_int_equal(reader.counts[i], FRAMES);
}

static void *open_scopes(void *unused)
{
	for (size_t i = 1; i <= SCOPES; i++) {
		events_begin(i % 2 ? "odd" : "even");
		events_end();
		if (i % BATCH == 0)
			await_reader();
	}
	return finish_writer();
}

static void read_events(void *self)
{
	event_reader_drain(self);
}

TEST(scopes_arrive_whole_and_in_order_while_blocks_change_hands)
{
	struct wire_events *shared = &recorder_wire()->events;
	struct event_reader reader;
	struct trace trace = {0};
	event_reader_init(&reader, shared, &trace);
	run_both_ends(open_scopes, read_events, &reader);
	assert_false(reader.saw_nonsense);
	assert_int_equal(shared->lost, 0);
	assert_int_equal(trace.track_count, WRITERS);
	for (const struct track *track = trace.tracks; track < trace.tracks + WRITERS; track++) {
		assert_int_equal(track->count, SCOPES);
		for (size_t i = 0; i < SCOPES; i++) {
			assert_string_equal(trace_name(&trace, track->names[i]), i % 2 ? "even" : "odd");
			assert_true(track->duration_ns[i] >= 0);
		}
	}
	/* Each writer has filled twenty blocks, out of these few. */
	assert_int_equal(shared->blocks[(size_t)3 * WRITERS].writer, 0);
	event_reader_finish(&reader);
	trace_finish(&trace);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(frames_arrive_whole_and_in_order_while_the_rings_wrap_around),
		cmocka_unit_test(scopes_arrive_whole_and_in_order_while_blocks_change_hands),
	};
	int failures = cmocka_run_group_tests(tests, NULL, NULL);
	channel_finish(&channel);
	return failures;
}
