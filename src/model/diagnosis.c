#include "model/diagnosis.h"

#include <math.h>
#include <stdlib.h>

const char *const bound_names[BOUND_COUNT] = {"cpu",  "driver", "present", "fragment", "geometry", "sync",
                                              "lock", "sleep",  "capped",  "mixed",    "unknown"};
const char *const bound_meanings[BOUND_PART_COUNT] = {
	"the program's own code", "the graphics API's overhead", "presenting and the window system",
	"fragment work",          "geometry and other GPU work", "readbacks and waits for the GPU",
	"waits for locks",        "sleeps and other waits",
};
const char *const trial_names[TRIAL_COUNT] = {"untouched", "no-fragments", "one-triangle",
                                              "no-draws",  "delayed",      "drop-redundant"};

struct diagnosis diagnosis_empty(void)
{
	struct diagnosis diagnosis = {.frame_ns = NAN,
	                              .bound = BOUND_UNKNOWN,
	                              .hidden_share = NAN,
	                              .most_gain = NAN,
	                              .delay_ns = NAN};
	for (size_t i = 0; i < BOUND_PART_COUNT; i++)
		diagnosis.shares[i] = NAN;
	for (size_t i = 0; i < TRIAL_COUNT; i++)
		diagnosis.trials[i] =
			(struct trial_result){.mean_ns = NAN, .change = NAN, .low = NAN, .high = NAN};
	return diagnosis;
}

void diagnosis_finish(struct diagnosis *diagnosis)
{
	free(diagnosis->command);
	free(diagnosis->renderer);
	free(diagnosis->summary);
	free(diagnosis->advice);
	free(diagnosis->next_command);
	for (size_t i = 0; i < diagnosis->suspect_count; i++)
		free(diagnosis->suspects[i].name);
	free(diagnosis->suspects);
	metrics_finish(&diagnosis->metrics);
	rankings_finish(&diagnosis->rankings);
	findings_finish(&diagnosis->findings);
}
