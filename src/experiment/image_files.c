#include "experiment/image_files.h"

#include "analyze/image/image_compare.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/writing.h"
#include "formats/png.h"

bool image_files_compare(const char *reference, const char *candidate, const struct image_rules *rules,
                         struct image_diff *diff, struct image *picture, bool only_if_different,
                         struct error *error)
{
	struct image images[2];
	struct image states;
	if (!png_read_both((const char *const[]){reference, candidate}, images, error))
		return false;
	bool is_compared = image_compare(&images[0], &images[1], rules, diff, &states, error);
	if (!is_compared)
		error_add_context(error, "%s", reference);
	if (picture && states.bytes && (diff->different_pixels > 0 || !only_if_different)) {
		image_paint_states(&states, &images[0]);
		*picture = states;
	} else {
		image_finish(&states);
	}
	image_finish(&images[0]);
	image_finish(&images[1]);
	return is_compared;
}

bool image_files_save(const char *path, const struct image *picture, struct error *error)
{
	AUTO_FREE char *folder = path_parent(path);
	if (!folder_make_with_parents(folder, error))
		return false;
	return png_write(path, picture, error);
}
