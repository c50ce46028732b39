#include "experiment/shader_diff.h"

#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/units.h"
#include "process/job.h"

#define TIMEOUT_NS (20 * SECOND_NS)
/* Both get two paths and two labels. diff's status of 1 only says that the files differ. */
#define DIFF_OF_TEXT "diff -a -u --label \"$3\" --label \"$4\" -- \"$1\" \"$2\"; [ $? -le 1 ]"
/* An edit renumbers all later results, so their numbers are left out. */
#define DIFF_OF_SPIRV                                                                                        \
	"command -v spirv-dis >/dev/null || exit 1; "                                                        \
	"show() { spirv-dis --no-header --no-indent --no-color \"$1\" | sed -E 's/%[0-9]+/%/g'; }; "         \
	"show \"$1\" | { show \"$2\" | diff -u --label \"$3\" --label \"$4\" /dev/fd/3 -; } 3<&0; [ $? -le " \
	"1 ]"

enum {
	MAX_DIFF_BYTES = 1 << 16
};

static const char *stage_of(const char *path)
{
	const char *ending = strchr(path_name(path), '.');
	return ending ? ending : "";
}

/* The first file of the same stage that the other side does not have too, or NULL. */
static const char *find_counterpart(const char *path, const struct strings *paths,
                                    const struct strings *others)
{
	const char *found = NULL;
	for (size_t i = paths->count; i-- > 0;) {
		bool is_shared = false;
		for (size_t o = 0; o < others->count; o++)
			is_shared = is_shared ||
			            string_equal(path_name(others->items[o]), path_name(paths->items[i]));
		if (!is_shared && string_equal(stage_of(paths->items[i]), stage_of(path)))
			found = paths->items[i];
	}
	return found;
}

static void add_diff(struct text *diff, const char *before, const char *after)
{
	bool is_spirv = string_ends_with(after, ".spv");
	struct error ignored;
	struct job job = {.words = (const char *const[]){"sh", "-c", is_spirv ? DIFF_OF_SPIRV : DIFF_OF_TEXT,
	                                                 "sh", before, after, path_name(before),
	                                                 path_name(after), NULL},
	                  .timeout_ns = TIMEOUT_NS};
	AUTO_FREE char *output = job_capture(&job, &ignored);
	if (output && *output)
		text_printf(diff, "%s\n", output);
	else if (!output)
		text_printf(diff, "%s and %s differ.%s\n", path_name(before), path_name(after),
		            is_spirv ? " With spirv-dis installed, framelab shows how." : "");
}

char *shader_diff(const struct strings *before, const struct strings *after)
{
	struct text diff = {0};
	for (size_t i = 0; i < after->count; i++) {
		const char *path = after->items[i];
		const char *earlier = find_counterpart(path, before, after);
		if (earlier && path == find_counterpart(path, after, before) &&
		    !files_are_equal(earlier, path))
			add_diff(&diff, earlier, path);
	}
	if (diff.length == 0)
		return NULL;
	AUTO_FREE char *whole = text_take(&diff);
	return string_format("%.*s%s", MAX_DIFF_BYTES, whole,
	                     strlen(whole) > MAX_DIFF_BYTES ? "\n(cut here)\n" : "");
}
