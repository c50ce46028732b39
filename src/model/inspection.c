#include "model/inspection.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const waste_names[WASTE_KIND_COUNT] = {"no_pixel", "overdraw", "fixed_dispatch", "unsorted"};

void inspection_sum_passes(struct inspection *inspection)
{
	for (size_t i = 0; i < inspection->pass_count; i++) {
		struct inspected_pass *pass = &inspection->passes[i];
		pass->draws = pass->dispatches = 0;
		pass->vertices = pass->samples = pass->is_compute ? NAN : 0;
	}
	for (size_t i = 0; i < inspection->work_count; i++) {
		const struct inspected_work *work = &inspection->works[i];
		struct inspected_pass *pass = &inspection->passes[work->pass];
		if (work->is_dispatch) {
			pass->dispatches++;
			continue;
		}
		pass->draws++;
		pass->vertices += work->elements * work->instances;
		pass->samples += work->samples;
	}
	for (size_t i = 0; i < inspection->pass_count; i++) {
		struct inspected_pass *pass = &inspection->passes[i];
		pass->overdraw = pass->samples / (pass->width * pass->height * fmax(pass->multisamples, 1));
	}
}

bool inspection_list_has(const struct inspection *inspection, uint32_t list, const char *item)
{
	size_t length = strlen(item);
	for (const char *line = inspection_text(inspection, list); *line; line += strspn(line, "\n")) {
		if (strcspn(line, "\n") == length && strncmp(line, item, length) == 0)
			return true;
		line += strcspn(line, "\n");
	}
	return false;
}

void inspection_finish(struct inspection *inspection)
{
	for (size_t i = 0; i < inspection->pass_count; i++) {
		free(inspection->passes[i].name);
		free(inspection->passes[i].format);
		free(inspection->passes[i].thumbnail);
	}
	for (size_t i = 0; i < inspection->waste_count; i++)
		free(inspection->wastes[i].message);
	free(inspection->command);
	free(inspection->renderer);
	free(inspection->api);
	free(inspection->screenshot);
	free(inspection->passes);
	free(inspection->works);
	free(inspection->wastes);
	names_finish(&inspection->names);
	findings_finish(&inspection->findings);
	*inspection = (struct inspection){0};
}
