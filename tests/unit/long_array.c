/* Arrays that move to files, and back when the disk is full. */
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>

#include "base/file.h"
#include "base/long_array.h"
#include "unit.h"

enum {
	COUNT = 3000000
};

static size_t mapped_files(void)
{
	char line[4096];
	size_t count = 0;
	FILE *maps = fopen("/proc/self/maps", "r");
	assert_non_null(maps);
	while (fgets(line, sizeof(line), maps))
		count += strstr(line, " rw-s ") && strstr(line, "(deleted)");
	fclose(maps);
	return count;
}

static uint64_t *count_up(void)
{
	uint64_t *items = NULL;
	for (size_t count = 0; count < COUNT;) {
		uint64_t *item = LONG_ARRAY_APPEND(items, count);
		*item += count;
	}
	return items;
}

static void assert_counts_up(const uint64_t *items)
{
	size_t right = 0;
	for (size_t i = 0; i < COUNT; i++)
		right += items[i] == i + 1;
	assert_int_equal(right, COUNT);
}

/* The temporary folder may be in memory; the build's is on a disk. */
static int use_the_folder_of_the_test(void **state)
{
	AUTO_FREE char *self = path_read_link("/proc/self/exe");
	AUTO_FREE char *folder = path_parent(self);
	long_arrays_use_folder(folder);
	return 0;
}

TEST(large_arrays_move_to_files_and_keep_their_content)
{
	char *small = long_array_create(1000, 1);
	uint64_t *items = count_up();
	uint32_t *zeros = long_array_create(COUNT, sizeof(*zeros));
	assert_int_equal(mapped_files(), 2);
	assert_counts_up(items);
	assert_int_equal(small[999] | zeros[0] | zeros[COUNT - 1], 0);
	long_array_destroy(items);
	long_array_destroy(zeros);
	assert_int_equal(mapped_files(), 0);
	long_array_destroy(small);
}

TEST(an_array_comes_back_when_its_file_cannot_grow)
{
	struct rlimit before;
	getrlimit(RLIMIT_FSIZE, &before);
	signal(SIGXFSZ, SIG_IGN);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){10 << 20, before.rlim_max});
	uint64_t *items = count_up();
	setrlimit(RLIMIT_FSIZE, &before);
	assert_int_equal(mapped_files(), 0);
	assert_counts_up(items);
	long_array_destroy(items);
}

TEST(without_a_folder_arrays_stay_in_memory)
{
	long_arrays_use_folder("/no/such/folder");
	uint64_t *items = count_up();
	assert_int_equal(mapped_files(), 0);
	assert_counts_up(items);
	long_array_destroy(items);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(large_arrays_move_to_files_and_keep_their_content,
	                               use_the_folder_of_the_test),
		cmocka_unit_test_setup(an_array_comes_back_when_its_file_cannot_grow,
	                               use_the_folder_of_the_test),
		cmocka_unit_test(without_a_folder_arrays_stay_in_memory),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
