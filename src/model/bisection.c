#include "model/bisection.h"

#include <stdlib.h>

const char *const side_names[SIDE_COUNT] = {"good", "bad", "skipped"};

void bisection_finish(struct bisection *bisection)
{
	for (size_t i = 0; i < bisection->step_count; i++) {
		free(bisection->steps[i].commit);
		free(bisection->steps[i].subject);
		free(bisection->steps[i].reason);
	}
	free(bisection->steps);
	free(bisection->fingerprint);
	free(bisection->good);
	free(bisection->bad);
	free(bisection->metric);
	free(bisection->command);
	free(bisection->commit);
	free(bisection->subject);
	strings_finish(&bisection->candidates);
	findings_finish(&bisection->findings);
	*bisection = (struct bisection){0};
}
