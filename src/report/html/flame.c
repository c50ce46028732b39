/* Folded stacks as a flame graph, with the callers on top. */
#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "base/memory.h"
#include "model/metrics.h"
#include "report/html/html.h"
#include "report/html/plot.h"

/* Less would be thinner than a pixel. */
#define MIN_SHARE 0.001

enum {
	ROW_PIXELS = 19,
	DEEPEST = 64
};

/* A parent comes before its children. */
struct node {
	const char *name;
	size_t parent, depth;
	double weight;
	double start, next_start; /* its own, and its next child's */
};

static void add_stack(char *line, struct node **nodes, size_t *count, struct map *index)
{
	char *blank = strrchr(line, ' ');
	double weight = blank ? strtod(blank, NULL) : 0;
	size_t parent = 0;
	if (!blank || !(weight > 0 && weight < 1e300))
		return;
	*blank = '\0';
	(*nodes)[0].weight += weight;
	for (size_t depth = 1; line && depth < DEEPEST; depth++) {
		const char *name = strsep(&line, ";");
		size_t place = 1 + map_number(index, hash_pair(parent, hash_bytes(name, strlen(name))));
		if (place == *count)
			*ARRAY_APPEND(*nodes, *count) =
				(struct node){.name = name, .parent = parent, .depth = depth};
		(*nodes)[place].weight += weight;
		parent = place;
	}
}

static void add_frame(struct text *html, const struct node *node, double total, const char *like)
{
	double share = node->weight / total;
	text_printf(html, "<g class=c%u data-flame=\"%.6f %.6f\" tabindex=%d><title>",
	            (unsigned)(hash_bytes(node->name, strlen(node->name)) % 6), node->start / total,
	            node->start / total + share, share > 0.05 ? 0 : -1);
	html_text(html, node->name);
	text_printf(html,
	            ": %s, %s</title><svg x=\"%.3f%%\" y=\"%zu\" width=\"%.3f%%\" height=\"%d\"><rect "
	            "width=\"100%%\" height=\"100%%\" rx=\"3\"/><text x=4 y=14>",
	            metric_format(like, node->weight).text, format_percent(share).text,
	            node->start / total * 100, node->depth * ROW_PIXELS, share * 100, ROW_PIXELS);
	html_text(html, node->name);
	text_add(html, "</text></svg></g>");
}

void flame_draw(struct text *html, const char *title, const char *like, char *folded)
{
	AUTO_FREE struct node *nodes = NULL;
	struct map index = {0};
	struct text frames = {0};
	size_t count = 0;
	size_t depth = 0;
	ARRAY_APPEND(nodes, count)->name = "all";
	while (folded)
		add_stack(strsep(&folded, "\n"), &nodes, &count, &index);
	map_finish(&index);
	if (count == 1)
		return;
	for (struct node *node = nodes; node < nodes + count; node++) {
		node->start = node->next_start = nodes[node->parent].next_start;
		nodes[node->parent].next_start += node > nodes ? node->weight : 0;
		if (node->weight < nodes->weight * MIN_SHARE)
			continue;
		depth = MAX(depth, node->depth);
		add_frame(&frames, node, nodes->weight, like);
	}
	text_add(html, "<figure class=flame><figcaption>");
	html_element(html, "b", NULL, title);
	text_printf(html,
	            "</figcaption><svg class=stack height=\"%zu\">%s</svg><p>A box's width is its share of "
	            "%s; callers are above. Click one, or press Enter on it, to zoom in, and the top one to "
	            "go back.</p></figure>\n",
	            (depth + 1) * ROW_PIXELS, text_string(&frames), metric_format(like, nodes->weight).text);
	text_finish(&frames);
}
