/* Says which part of a program a result is about. */
#pragma once

#include "model/comparison.h"
#include "report/printer.h"

#define LOADING_CLAUSE "with frames of a loading screen"
#define STILL_ADVICE                                                                                         \
	"if that is a menu, give the program the options that start a level, a demo or a benchmark"

/* Such as "scene 2, 10 s, still". */
char *segment_title(const struct segments *segments, size_t index);
/* A table of the segments, where there is more than one. */
void segments_report(struct printer *printer, const struct segments *segments);
/* "10 s of play in 2 scenes after 3.1 s of loading". NULL if that is not known. */
char *coverage_describe(const struct comparison *comparison);
/* The verdicts on each scene and on the loading. */
void segments_report_verdicts(struct printer *printer, const struct comparison *comparison);
