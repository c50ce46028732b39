#include "model/gpu_changes.h"

#include <stdlib.h>

const char *const gpu_status_names[GPU_STATUS_COUNT] = {"kept", "edited", "added", "removed"};

void gpu_changes_finish(struct gpu_changes *changes)
{
	for (size_t i = 0; i < changes->count; i++) {
		free(changes->items[i].name);
		free(changes->items[i].baseline_name);
		free(changes->items[i].pass);
		free(changes->items[i].diff);
	}
	free(changes->items);
	*changes = (struct gpu_changes){0};
}
