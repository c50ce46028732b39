#include "inject/recorder/tools.h"

#include <link.h>

#include "inject/field.h"

struct search {
	char *name;
	size_t size;
};

static int check_library(struct dl_phdr_info *library, size_t size, void *self)
{
	static const char *const tools[] = {
		"libVkLayer_khronos_validation",
		"libVkLayer_api_dump",
		"libVkLayer_gfxreconstruct",
		"libVkLayer_crash_diagnostic",
		"librenderdoc",
		"libVkLayer_GLES_RenderDoc",
		"glxtrace.so",
		"egltrace.so",
		"libasan.so",
		"libtsan.so",
		"libclang_rt.",
		"vgpreload_",
	};
	const struct search *search = self;
	const char *slash = strrchr(library->dlpi_name, '/');
	const char *name = slash ? slash + 1 : library->dlpi_name;
	for (size_t i = 0; i < sizeof(tools) / sizeof(tools[0]); i++) {
		if (strncmp(name, tools[i], strlen(tools[i])) == 0) {
			field_append(search->name, search->size, name);
			return 1;
		}
	}
	return 0;
}

void tools_find(char *name, size_t size)
{
	dl_iterate_phdr(check_library, &(struct search){.name = name, .size = size});
}
