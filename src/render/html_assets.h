/*
 * Loads and draws what an HTML report shows beside a result itself: its runs' frames, stacks and screenshots,
 * read from their folders.
 */
#pragma once

#include "model/comparison.h"
#include "model/suite.h"
#include "model/workloads.h"
#include "report/html/frame_charts.h"
#include "report/html/plot.h"
#include "result/stored.h"

/* Zeroed storage is empty. What cannot be read is left out: a report of the result alone is still of use. */
struct html_assets {
	struct shown_arm arms[PLOT_COLOURS];
	struct loaded_run *runs[PLOT_COLOURS];
	size_t count;
	struct shown_phase *phases; /* of the first arm */
	struct strings phase_names;
	size_t picture_bytes;
};

/*
 * Adds the run's frames to the arm's. The one that `is_drawn` over time is taken, and left NULL. `folder`
 * may be NULL.
 */
void html_assets_add_run(struct html_assets *html_assets, size_t arm, const char *name,
                         struct loaded_run **loaded, const char *folder, bool is_drawn);
void html_assets_draw_frames(const struct html_assets *html_assets, struct printer *printer,
                             const char *note);
/* The flame graphs of a run's folder. */
void html_assets_draw_stacks(struct printer *printer, const char *folder, const char *name);
/* `file` and `note` may be NULL. */
void html_assets_draw_picture(struct html_assets *html_assets, struct text *html, const char *folder,
                              const char *title, const char *file, const char *note);
/* The thumbnails go below the report's answer. `name` is an arm's, or NULL. */
void html_assets_draw_segments(struct html_assets *html_assets, struct printer *printer, const char *folder,
                               const char *name, const struct segments *segments);
void html_assets_draw_screenshots(struct html_assets *html_assets, struct printer *printer,
                                  const char *folder, const struct captures *captures);
/* The frames, stacks and screenshots of its arms. */
void html_assets_draw_comparison(struct html_assets *html_assets, struct printer *printer, const char *folder,
                                 const struct comparison *comparison);
void html_assets_draw_suite(struct html_assets *html_assets, struct printer *printer, const char *folder,
                            const struct suite_report *report);
/* The screenshots that were compared, beginning with those that differ. */
void html_assets_draw_workloads(struct html_assets *html_assets, struct printer *printer, const char *folder,
                                const struct workloads *workloads);
void html_assets_finish(struct html_assets *html_assets);
