/* The shared memory, with a writer that is fast, and one that is mad. */
#include "wire/ring.h"

#include "process/channel.h"
#include "stats/random.h"
#include "unit.h"

static void count_in_order(void *self, union wire_any_record *record)
{
	assert_int_equal(record->frame.number, ++*(uint64_t *)self);
}

static void check_size(void *self, union wire_any_record *record)
{
	assert_true(record->record.size_bytes <= sizeof(*record));
}

static struct wire_ring *open_ring(struct channel *channel)
{
	struct error error;
	assert_true(channel_init(channel, WIRE_ON_PRESENT, false, false, &error));
	channel->wire->header.ring_owners[0] = 1;
	return &channel->wire->rings[0];
}

TEST(a_full_ring_refuses_and_records_wrap_around_whole)
{
	struct channel channel;
	struct wire_ring *ring = open_ring(&channel);
	struct wire_frame frame = {{WIRE_FRAME, sizeof(frame), 1}, .number = 1};
	uint64_t read = 0;
	for (size_t round = 1; round <= 3; round++) {
		while (wire_ring_write(ring, &frame, sizeof(frame)))
			frame.number++;
		channel_drain(&channel, count_in_order, &read);
		assert_int_equal(read, round * (WIRE_RING_BYTES / sizeof(frame)));
	}
	assert_false(channel.damaged);
	channel_finish(&channel);
}

TEST(damage_is_noticed_and_harmless)
{
	struct random random = {1};
	for (size_t round = 0; round < 200; round++) {
		struct channel channel;
		struct wire_ring *ring = open_ring(&channel);
		for (size_t i = 0; i < 4096; i++)
			ring->bytes[i] = (unsigned char)random_next(&random);
		ring->written = round % 2 ? random_next(&random) : 1 + random_below(&random, 4096);
		channel_drain(&channel, check_size, NULL);
		assert_true(channel.damaged);
		channel_finish(&channel);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_full_ring_refuses_and_records_wrap_around_whole),
		cmocka_unit_test(damage_is_noticed_and_harmless),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
