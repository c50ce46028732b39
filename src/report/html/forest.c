#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/html/html.h"
#include "report/html/plot.h"

void forest_add(struct forest *forest, const char *label, const char *words, enum tone tone, double change,
                double low, double high)
{
	*ARRAY_APPEND(forest->rows, forest->count) = (struct forest_row){.label = string_copy(label),
	                                                                 .words = string_copy(words),
	                                                                 .change = change,
	                                                                 .low = low,
	                                                                 .high = high,
	                                                                 .tone = tone};
}

struct scale {
	double low, high, step;
};

static double place_of(const struct scale *scale, double share)
{
	return fmin(fmax((share - scale->low) / (scale->high - scale->low), 0), 1) * 100;
}

static struct scale scale_of(const struct forest *forest)
{
	double low = -2 * forest->threshold;
	double high = 2 * forest->threshold;
	for (const struct forest_row *row = forest->rows; row < forest->rows + forest->count; row++) {
		const double values[] = {row->change, row->low, row->high};
		for (size_t i = 0; i < ARRAY_LENGTH(values); i++) {
			low = isfinite(values[i]) ? fmin(low, values[i]) : low;
			high = isfinite(values[i]) ? fmax(high, values[i]) : high;
		}
	}
	double step = plot_step(high > low ? high - low : 0.01, 6);
	return (struct scale){
		.low = floor(low / step) * step, .high = fmax(ceil(high / step) * step, step), .step = step};
}

static void add_row(struct text *html, const struct forest *forest, const struct scale *scale,
                    const struct forest_row *row)
{
	double left = place_of(scale, -forest->threshold);
	html_element(html, "span", NULL, row->label);
	text_printf(html,
	            "<svg class=\"track %s\" aria-hidden=true><rect class=band x=\"%.2f%%\" width=\"%.2f%%\" "
	            "height=\"100%%\"/><line class=zero x1=\"%.2f%%\" x2=\"%.2f%%\" y2=\"100%%\"/>",
	            html_tones[row->tone], left, place_of(scale, forest->threshold) - left,
	            place_of(scale, 0), place_of(scale, 0));
	if (!isnan(row->low) && !isnan(row->high))
		text_printf(html, "<line class=span x1=\"%.2f%%\" x2=\"%.2f%%\" y1=\"50%%\" y2=\"50%%\"/>",
		            place_of(scale, row->low), place_of(scale, row->high));
	if (!isnan(row->change))
		text_printf(html, "<circle cx=\"%.2f%%\" cy=\"50%%\" r=\"6\"/>",
		            place_of(scale, row->change));
	text_printf(html, "</svg><span class=\"side %s\">", html_tones[row->tone]);
	html_text(html, row->words);
	text_add(html, "</span>");
}

void forest_draw(struct text *html, struct forest *forest)
{
	if (forest->count == 0)
		return;
	struct scale scale = scale_of(forest);
	bool has_interval = false;
	text_add(html, "<figure><div class=forest>");
	for (struct forest_row *row = forest->rows; row < forest->rows + forest->count; row++) {
		add_row(html, forest, &scale, row);
		has_interval = has_interval || !isnan(row->low);
		free(row->label);
		free(row->words);
	}
	text_add(html,
	         "<span></span><svg class=\"track axis\" aria-hidden=true><line class=grid x2=\"100%\"/>");
	for (long i = lround(scale.low / scale.step); i <= lround(scale.high / scale.step); i++)
		text_printf(html, "<text x=\"%.2f%%\" y=15 text-anchor=middle>%s%.6g</text>",
		            place_of(&scale, (double)i * scale.step), i > 0 && scale.low < 0 ? "+" : "",
		            (double)i * scale.step * 100);
	text_add(html, "<text x=\"50%\" y=33 text-anchor=middle>");
	html_text(html, forest->x_title);
	text_add(html, " (%)</text></svg></div>");
	html_element(html, "p", NULL,
	             has_interval || !strstr(forest->note, "interval")
	                     ? forest->note
	                     : "There are too few pairs for an interval. The grey band is the threshold.");
	text_add(html, "</figure>\n");
	free(forest->rows);
}
