/*
 * What a page shows beside a result itself: its runs' frames, stacks and screenshots, read from their
 * folders.
 */
#pragma once

#include "model/comparison.h"
#include "model/suite.h"
#include "report/html/frame_charts.h"
#include "report/html/plot.h"

/* Zeroed storage is empty. What cannot be read is left out: a page of the result alone is still of use. */
struct exhibit {
	struct shown_arm arms[PLOT_COLOURS];
	struct run_result runs[PLOT_COLOURS];
	size_t count;
	struct strings phase_names;
	size_t picture_bytes;
};

/*
 * Adds the run's frames to the arm's. The one that `is_drawn` over time is taken, and left zeroed. `folder`
 * may be NULL.
 */
void exhibit_add_run(struct exhibit *exhibit, size_t arm, const char *name, struct run_result *run,
                     const char *folder, bool is_drawn);
void exhibit_draw_frames(const struct exhibit *exhibit, struct page *page, const char *note);
/* The flame graphs of a run's folder. */
void exhibit_draw_stacks(struct page *page, const char *folder, const char *name);
/* Below the page's answer. `name` is an arm's, or NULL. */
void exhibit_draw_segments(struct exhibit *exhibit, struct page *page, const char *folder, const char *name,
                           const struct segments *segments);
void exhibit_draw_screenshots(struct exhibit *exhibit, struct page *page, const char *folder,
                              const struct moments *moments);
/* The frames, stacks and screenshots of its arms. */
void exhibit_draw_comparison(struct exhibit *exhibit, struct page *page, const char *folder,
                             const struct comparison *comparison);
void exhibit_draw_suite(struct exhibit *exhibit, struct page *page, const char *folder,
                        const struct suite_report *report);
void exhibit_finish(struct exhibit *exhibit);
