/* GPU time on several queues. */
#include "inject/vulkan/busy_spans.h"

#include "unit.h"

static uint64_t add(struct busy_spans *spans, uint64_t begin, uint64_t end)
{
	return busy_spans_add(spans, (struct busy_span){.begin = begin, .end = end});
}

static void time_in_which_queues_overlap_counts_once(void **state)
{
	struct busy_spans spans = {0};
	assert_int_equal(add(&spans, 100, 200), 100);
	assert_int_equal(add(&spans, 300, 400), 100);
	assert_int_equal(add(&spans, 150, 350), 100);
	assert_int_equal(add(&spans, 120, 380), 0);
	/* A quiet queue's results come late. */
	assert_int_equal(add(&spans, 10, 30), 20);
	assert_int_equal(add(&spans, 0, 500), 180);
}

static void the_oldest_spans_make_room(void **state)
{
	struct busy_spans spans = {0};
	for (uint64_t begin = 0; begin < 10000; begin += 10)
		assert_int_equal(add(&spans, begin, begin + 4), 4);
	assert_int_equal(add(&spans, 9900, 10000), 60);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(time_in_which_queues_overlap_counts_once),
		cmocka_unit_test(the_oldest_spans_make_room),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
