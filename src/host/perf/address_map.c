#include "host/perf/address_map.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"

#if defined(__x86_64__)
/* For each of DWARF's registers, its place among the kernel's. */
static const uint8_t register_places[] = {0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16, 8};
static const uint8_t register_places_32_bit[] = {0, 2, 3, 1, 7, 6, 4, 5, 8};
enum {
	FRAME_POINTER = 6,
	STACK_POINTER = 7,
	INSTRUCTION_POINTER = 8
};
#else
static const uint8_t register_places[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                                          16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31};
enum {
	STACK_POINTER = 31,
	INSTRUCTION_POINTER = 32
};
#endif

struct space *space_create(const struct space *parent)
{
	struct space *space = memory_zeroed(1, sizeof(*space));
	for (size_t i = 0; parent && i < parent->mapping_count; i++) {
		const struct mapping *mapping = &parent->mappings[i];
		space_map(space, mapping->start, mapping->end - mapping->start, mapping->offset,
		          mapping->path);
	}
	return space;
}

struct space *space_of_file(const char *path)
{
	struct space *space = space_create(NULL);
	space->is_of_file = true;
	space_map(space, 0, UINT64_MAX, 0, path);
	return space;
}

static void start_over(struct space *space)
{
	dwfl_end(space->dwfl);
	space->dwfl = NULL;
	space->is_attached = false;
	space->reported_count = space->symbol_count = 0;
	map_finish(&space->symbol_index);
}

void space_map(struct space *space, uint64_t start, uint64_t length, uint64_t offset, const char *path)
{
	size_t kept = 0;
	for (size_t i = 0; i < space->mapping_count; i++) {
		if (space->mappings[i].start < start + length && start < space->mappings[i].end)
			free(space->mappings[i].path);
		else
			space->mappings[kept++] = space->mappings[i];
	}
	if (kept < space->mapping_count)
		start_over(space);
	space->mapping_count = kept;
	/* Code that was made at run time has no file, and comes and goes all the time. */
	if (!string_starts_with(path, "//"))
		*ARRAY_APPEND(space->mappings, space->mapping_count) =
			(struct mapping){start, start + length, offset, string_copy(path)};
}

const struct mapping *space_mapping_at(const struct space *space, uint64_t address)
{
	for (size_t i = 0; i < space->mapping_count; i++) {
		if (address >= space->mappings[i].start && address < space->mappings[i].end)
			return &space->mappings[i];
	}
	return NULL;
}

/* What the loader added to the file's own addresses. */
static bool find_bias(int fd, const struct mapping *mapping, uint64_t *bias)
{
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	GElf_Phdr segment;
	bool is_found = false;
	for (int i = 0; elf && !is_found && gelf_getphdr(elf, i, &segment); i++) {
		is_found = segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
		           mapping->offset < segment.p_offset + segment.p_filesz;
		*bias = mapping->start - (segment.p_vaddr - segment.p_offset + mapping->offset);
	}
	elf_end(elf);
	return is_found;
}

static void report(struct space *space, const struct mapping *mapping)
{
	struct stat status;
	uint64_t bias = 0;
	if (stat(mapping->path, &status) != 0 || !S_ISREG(status.st_mode))
		return;
	int fd = open(mapping->path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0 && !((space->is_of_file || find_bias(fd, mapping, &bias)) &&
	                 dwfl_report_elf(space->dwfl, mapping->path, mapping->path, fd, bias, true)))
		close(fd);
}

Dwfl *space_dwfl(struct space *space)
{
	/* Debugging data comes from this machine's files alone. */
	static const Dwfl_Callbacks callbacks = {dwfl_build_id_find_elf, dwfl_build_id_find_debuginfo};
	if (!space->dwfl) {
		unsetenv("DEBUGINFOD_URLS");
		space->dwfl = dwfl_begin(&callbacks);
	}
	if (!space->dwfl || space->reported_count == space->mapping_count)
		return space->dwfl;
	dwfl_report_begin_add(space->dwfl);
	while (space->reported_count < space->mapping_count)
		report(space, &space->mappings[space->reported_count++]);
	dwfl_report_end(space->dwfl, NULL, NULL);
	return space->dwfl;
}

static pid_t next_thread(Dwfl *dwfl, void *space, void **thread)
{
	return 0;
}

static bool get_thread(Dwfl *dwfl, pid_t tid, void *space, void **thread)
{
	*thread = space;
	return true;
}

static bool read_stack(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word, void *space)
{
	const struct stack_copy *copy = ((struct space *)space)->copy;
	uint64_t offset = address - copy->registers[STACK_POINTER];
	size_t size = copy->is_32_bit ? sizeof(uint32_t) : sizeof(*word);
	if (offset > copy->length || copy->length - offset < size)
		return false;
	*word = 0;
	memcpy(word, copy->bytes + offset, size);
	return true;
}

#if defined(__x86_64__)
/* System calls go through the vDSO, which has no file. It has pushed these, and unwinding starts past it. */
static bool set_registers_32_bit(Dwfl_Thread *thread, const struct space *space)
{
	struct {
		uint32_t ebp, edx, ecx, return_address;
	} pushed;
	const struct stack_copy *copy = space->copy;
	uint64_t registers[ARRAY_LENGTH(register_places_32_bit)];
	Dwarf_Word values[ARRAY_LENGTH(register_places_32_bit)];
	memcpy(registers, copy->registers, sizeof(registers));
	const struct mapping *mapping = space_mapping_at(space, registers[INSTRUCTION_POINTER]);
	if (mapping && string_equal(mapping->path, "[vdso]") && copy->length >= sizeof(pushed)) {
		memcpy(&pushed, copy->bytes, sizeof(pushed));
		if (pushed.ebp == (uint32_t)registers[FRAME_POINTER] &&
		    space_mapping_at(space, pushed.return_address)) {
			registers[STACK_POINTER] += sizeof(pushed);
			registers[INSTRUCTION_POINTER] = pushed.return_address - 1;
		}
	}
	for (size_t i = 0; i < ARRAY_LENGTH(values); i++)
		values[i] = (uint32_t)registers[register_places_32_bit[i]];
	dwfl_thread_state_register_pc(thread, registers[INSTRUCTION_POINTER]);
	return dwfl_thread_state_registers(thread, 0, ARRAY_LENGTH(values), values);
}
#else
/* The sample then has its innermost frame alone. */
static bool set_registers_32_bit(Dwfl_Thread *thread, const struct space *space)
{
	return false;
}
#endif

static bool set_registers(Dwfl_Thread *thread, void *space)
{
	const struct stack_copy *copy = ((struct space *)space)->copy;
	Dwarf_Word values[ARRAY_LENGTH(register_places)];
	if (copy->is_32_bit)
		return set_registers_32_bit(thread, space);
	for (size_t i = 0; i < ARRAY_LENGTH(values); i++)
		values[i] = copy->registers[register_places[i]];
	dwfl_thread_state_register_pc(thread, copy->registers[INSTRUCTION_POINTER]);
	return dwfl_thread_state_registers(thread, 0, ARRAY_LENGTH(values), values);
}

struct walk {
	struct space *space;
	struct stack_frame *frames;
	size_t count;
};

static int take_frame(Dwfl_Frame *state, void *self)
{
	struct walk *walk = self;
	Dwarf_Addr address = 0;
	bool is_exact = false;
	if (!dwfl_frame_pc(state, &address, &is_exact))
		return DWARF_CB_ABORT;
	address -= !is_exact;
	/* Past code without unwinding data, libdw guesses. */
	if (walk->count > 0 && !space_mapping_at(walk->space, address))
		return DWARF_CB_ABORT;
	walk->frames[walk->count++] = (struct stack_frame){walk->space, address};
	return walk->count < MOST_STACK_DEPTH ? DWARF_CB_OK : DWARF_CB_ABORT;
}

size_t space_unwind(struct space *space, const struct stack_copy *copy,
                    struct stack_frame frames[MOST_STACK_DEPTH])
{
	static const Dwfl_Thread_Callbacks callbacks = {next_thread, get_thread, read_stack, set_registers};
	struct walk walk = {space, frames};
	Dwfl *dwfl = space_dwfl(space);
	space->copy = copy;
	space->is_attached =
		space->is_attached || (dwfl && dwfl_attach_state(dwfl, NULL, 1, &callbacks, space));
	if (space->is_attached)
		dwfl_getthread_frames(dwfl, 1, take_frame, &walk);
	if (walk.count == 0)
		frames[walk.count++] = (struct stack_frame){space, copy->registers[INSTRUCTION_POINTER]};
	return walk.count;
}

void space_destroy(struct space *space)
{
	if (!space)
		return;
	start_over(space);
	for (size_t i = 0; i < space->mapping_count; i++)
		free(space->mappings[i].path);
	free(space->mappings);
	free(space->symbols);
	free(space);
}
