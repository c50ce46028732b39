#include "process/flatpak.h"

#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/words.h"
#include "process/installation.h"

/* Returns the place of the word `run`, or 0. */
static size_t find_run(const struct strings *arguments)
{
	size_t place = 1;
	if (arguments->count == 0 || !string_equal(path_name(arguments->items[0]), "flatpak"))
		return 0;
	while (place < arguments->count && arguments->items[place][0] == '-')
		place++;
	return string_equal(arguments->items[place], "run") ? place : 0;
}

/* The user's own preloaded libraries stay outside, as they do without framelab. */
static char *own_preloads(const char *preloads, const char *folder, const char *root)
{
	struct text own = {0};
	AUTO_FREE char *list = string_copy(preloads);
	for (char *rest = list, *path; (path = strsep(&rest, ": "));) {
		if (path_within(folder, path))
			text_printf(&own, "%s%s%s", own.length ? ":" : "", root, path);
	}
	return text_take(&own);
}

static void add_options(struct strings *arguments, const char *folder, const char *preloads)
{
	/* The app's runtime is at /usr, so the host's is shown elsewhere. */
	bool is_in_usr = path_within("/usr", folder) != NULL;
	const char *root = is_in_usr ? "/run/host" : "";
	AUTO_FREE char *own = own_preloads(preloads, folder, root);
	strings_add_owned(arguments, string_format("--filesystem=%s:ro", is_in_usr ? "host-os" : folder));
	strings_add_owned(arguments, string_format("--env=LD_PRELOAD=%s", own));
	/* XDG_DATA_DIRS is the app's own. VK_LOADER_LAYERS_ENABLE turns the layer on wherever it is found. */
	strings_add_owned(arguments, string_format("--env=VK_ADD_LAYER_PATH=%s%s/" INSTALLATION_LAYER_FOLDER,
	                                           root, folder));
}

void flatpak_admit(struct strings *arguments, const struct strings *environment)
{
	size_t run = find_run(arguments);
	const char *preloads = environment_get(environment, "LD_PRELOAD");
	struct strings admitted = {0};
	if (!run || !preloads)
		return;
	for (size_t i = 0; i < arguments->count; i++) {
		strings_add(&admitted, arguments->items[i]);
		if (i == run)
			add_options(&admitted, installation_folder(), preloads);
	}
	strings_finish(arguments);
	*arguments = admitted;
}
