/* Perfetto's clock snapshots, by which readings of many clocks become one time. */
#include <stdlib.h>

#include "base/memory.h"
#include "formats/trace/perfetto_reader.h"

struct reading {
	uint32_t clock;
	uint64_t value, unit_ns;
	bool is_incremental;
};

static bool belongs_to_sequence(uint32_t clock)
{
	return clock >= FIRST_SEQUENCE_CLOCK && clock <= LAST_SEQUENCE_CLOCK;
}

static bool next_reading(struct message *snapshot, struct reading *reading)
{
	for (struct field field; message_next(snapshot, &field);) {
		if (field.number != SNAPSHOT_CLOCKS)
			continue;
		*reading = (struct reading){
			.clock = (uint32_t)message_find(field.bytes, READING_CLOCK_ID).value,
			.value = message_find(field.bytes, READING_TIMESTAMP).value,
			.unit_ns = MAX(message_find(field.bytes, READING_UNIT_NS).value, 1),
			.is_incremental = message_find(field.bytes, READING_IS_INCREMENTAL).value,
		};
		if (reading->clock)
			return true;
	}
	return false;
}

static bool to_trace_time(const struct perfetto_reader *reader, uint32_t id, uint64_t reading_ns, int64_t *ns)
{
	*ns = (int64_t)reading_ns;
	if (id == reader->trace_clock)
		return true;
	uint32_t index = map_get(&reader->clock_index, id);
	if (index == MAP_ABSENT || reader->clocks[index].tie_count == 0)
		return false;
	const struct global_clock *clock = &reader->clocks[index];
	size_t low = 0;
	for (size_t high = clock->tie_count; low + 1 < high;) {
		size_t middle = low + (high - low) / 2;
		if (clock->ties[middle].reading_ns <= *ns)
			low = middle;
		else
			high = middle;
	}
	*ns = (int64_t)(reading_ns + (uint64_t)clock->ties[low].offset_ns);
	return true;
}

static struct sequence_clock *find_own(const struct sequence *sequence, uint32_t id)
{
	for (size_t i = 0; i < sequence->clock_count; i++) {
		if (sequence->clocks[i].id == id)
			return &sequence->clocks[i];
	}
	return NULL;
}

static void tie_global(struct perfetto_reader *reader, const struct reading *reading, const int64_t *now_ns)
{
	uint32_t index = map_number(&reader->clock_index, reading->clock);
	if (index == reader->clock_count)
		ARRAY_APPEND(reader->clocks, reader->clock_count)->unit_ns = reading->unit_ns;
	struct global_clock *clock = &reader->clocks[index];
	uint64_t reading_ns = reading->value * reading->unit_ns;
	if (!now_ns ||
	    (clock->tie_count > 0 && (int64_t)reading_ns <= clock->ties[clock->tie_count - 1].reading_ns))
		return;
	*ARRAY_APPEND(clock->ties, clock->tie_count) = (struct clock_tie){
		.reading_ns = (int64_t)reading_ns, .offset_ns = (int64_t)((uint64_t)*now_ns - reading_ns)};
	if (reading->clock < TRACE_CLOCK_COUNT && !reader->trace->knows_clock[reading->clock])
		trace_set_clock(reader->trace, reading->clock, (int64_t)(reading_ns - (uint64_t)*now_ns));
}

/* The global clock that says best when the snapshot was taken; one with an id of 0 if it has none. */
static struct reading anchor_of(struct perfetto_reader *reader, struct message snapshot)
{
	struct reading best = {0};
	int best_rank = 0;
	for (struct reading reading; next_reading(&snapshot, &reading);) {
		int64_t ns = 0;
		int rank = 1;
		if (belongs_to_sequence(reading.clock))
			rank = 0;
		else if (reading.clock == reader->trace_clock)
			rank = 4;
		else if (to_trace_time(reader, reading.clock, 0, &ns))
			rank = 3;
		else if (reading.clock == TRACE_CLOCK_BOOTTIME)
			rank = 2;
		if (rank > best_rank) {
			best = reading;
			best_rank = rank;
		}
	}
	return best;
}

void perfetto_take_snapshot(struct perfetto_reader *reader, struct sequence *sequence,
                            struct message snapshot)
{
	uint32_t primary = (uint32_t)message_find(snapshot, SNAPSHOT_PRIMARY_CLOCK).value;
	if (!reader->trace_clock)
		reader->trace_clock = primary;
	reader->has_primary_clock = reader->has_primary_clock || primary;
	struct reading anchor = anchor_of(reader, snapshot);
	uint64_t anchor_ns = anchor.value * anchor.unit_ns;
	int64_t now_ns = 0;
	if (!reader->trace_clock)
		reader->trace_clock = anchor.clock;
	bool is_linked = false;
	if (anchor.clock)
		is_linked = to_trace_time(reader, anchor.clock, anchor_ns, &now_ns);
	for (struct reading reading; next_reading(&snapshot, &reading);) {
		if (!belongs_to_sequence(reading.clock)) {
			tie_global(reader, &reading, is_linked ? &now_ns : NULL);
			continue;
		}
		struct sequence_clock *own = find_own(sequence, reading.clock);
		if (!own)
			own = ARRAY_APPEND(sequence->clocks, sequence->clock_count);
		*own = (struct sequence_clock){
			.id = reading.clock,
			.is_incremental = reading.is_incremental,
			.unit_ns = reading.unit_ns,
			.last = reading.value,
			.via = anchor.clock,
			.via_ns = anchor_ns - reading.value * reading.unit_ns,
		};
	}
}

bool perfetto_time(struct perfetto_reader *reader, struct sequence *sequence, uint32_t clock,
                   uint64_t reading, int64_t *ns)
{
	if (belongs_to_sequence(clock)) {
		struct sequence_clock *own = find_own(sequence, clock);
		if (!own || !own->via)
			return false;
		own->last = own->is_incremental ? own->last + reading : reading;
		reading = own->last * own->unit_ns + own->via_ns;
		clock = own->via;
	} else if (clock >= FIRST_SEQUENCE_CLOCK) {
		uint32_t index = map_get(&reader->clock_index, clock);
		if (index == MAP_ABSENT)
			return false;
		reading *= reader->clocks[index].unit_ns;
	}
	if (!reader->trace_clock)
		reader->trace_clock = clock;
	/* An event on an unlinked clock is kept, because its duration is still right. */
	if (!to_trace_time(reader, clock, reading, ns))
		reader->trace->omissions[DOUBTED_CLOCK]++;
	return true;
}

void perfetto_finish_clocks(struct perfetto_reader *reader)
{
	/* Writers put any time they like under the default clock's name. */
	if (reader->trace_clock == TRACE_CLOCK_BOOTTIME && !reader->has_primary_clock) {
		reader->trace->knows_clock[TRACE_CLOCK_BOOTTIME] = false;
	} else if (reader->trace_clock > 0 && reader->trace_clock < TRACE_CLOCK_COUNT) {
		reader->trace->clock = reader->trace_clock;
		trace_set_clock(reader->trace, reader->trace_clock, 0);
	}
	for (size_t i = 0; i < reader->clock_count; i++)
		free(reader->clocks[i].ties);
	free(reader->clocks);
	map_finish(&reader->clock_index);
}
