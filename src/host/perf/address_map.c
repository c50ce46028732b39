#include "host/perf/address_map.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "host/perf/pe_unwind.h"

#if defined(__x86_64__)
/* For each of DWARF's registers, its place among the kernel's. */
static const uint8_t register_places[] = {0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16, 8};
static const uint8_t register_places_32_bit[] = {0, 2, 3, 1, 7, 6, 4, 5, 8};
enum {
	IS_X86 = true,
	FRAME_POINTER = 6,
	STACK_POINTER = 7,
	INSTRUCTION_POINTER = 8
};
#else
static const uint8_t register_places[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                                          16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31};
enum {
	IS_X86 = false,
	STACK_POINTER = 31,
	INSTRUCTION_POINTER = 32
};
#endif

struct address_map *address_map_create(const struct address_map *parent)
{
	struct address_map *address_map = memory_zeroed(1, sizeof(*address_map));
	for (size_t i = 0; parent && i < parent->mapping_count; i++) {
		const struct mapping *mapping = &parent->mappings[i];
		address_map_map(address_map, mapping->start, mapping->end - mapping->start, mapping->offset,
		                mapping->path);
	}
	return address_map;
}

struct address_map *address_map_of_file(const char *path)
{
	struct address_map *address_map = address_map_create(NULL);
	address_map->is_of_file = true;
	address_map_map(address_map, 0, UINT64_MAX, 0, path);
	return address_map;
}

static void start_over(struct address_map *address_map)
{
	dwfl_end(address_map->dwfl);
	address_map->dwfl = NULL;
	address_map->is_attached = false;
	address_map->reported_count = address_map->symbol_count = 0;
	map_finish(&address_map->symbol_index);
}

void address_map_map(struct address_map *address_map, uint64_t start, uint64_t length, uint64_t offset,
                     const char *path)
{
	size_t kept = 0;
	for (size_t i = 0; i < address_map->mapping_count; i++) {
		if (address_map->mappings[i].start < start + length && start < address_map->mappings[i].end)
			free(address_map->mappings[i].path);
		else
			address_map->mappings[kept++] = address_map->mappings[i];
	}
	if (kept < address_map->mapping_count)
		start_over(address_map);
	address_map->mapping_count = kept;
	/* Code that was made at run time has no file, and comes and goes all the time. */
	if (!string_starts_with(path, "//"))
		*ARRAY_APPEND(address_map->mappings, address_map->mapping_count) = (struct mapping){
			.start = start, .end = start + length, .offset = offset, .path = string_copy(path)};
}

const struct mapping *address_map_mapping_at(const struct address_map *address_map, uint64_t address)
{
	for (size_t i = 0; i < address_map->mapping_count; i++) {
		if (address >= address_map->mappings[i].start && address < address_map->mappings[i].end)
			return &address_map->mappings[i];
	}
	return NULL;
}

void address_map_note_image(struct address_map *address_map, uint64_t start, uint64_t offset,
                            const char *path)
{
	const char *ending = strrchr(path, '.');
	if (offset != 0 || !ending || (strcasecmp(ending, ".exe") != 0 && strcasecmp(ending, ".dll") != 0))
		return;
	start_over(address_map);
	*ARRAY_APPEND(address_map->images, address_map->image_count) =
		(struct loaded_image){.base = start, .path = string_copy(path)};
}

/* Of several at one address, the last has replaced the others. */
const struct loaded_image *address_map_image_at(struct address_map *address_map, uint64_t address)
{
	struct loaded_image *nearest = NULL;
	for (size_t i = 0; i < address_map->image_count; i++) {
		struct loaded_image *loaded = &address_map->images[i];
		if (loaded->base <= address && (!nearest || loaded->base >= nearest->base))
			nearest = loaded;
	}
	if (!nearest)
		return NULL;
	const struct mapping *mapping = address_map_mapping_at(address_map, address);
	if (mapping && !string_equal(mapping->path, nearest->path))
		return NULL;
	if (!nearest->is_opened)
		nearest->image = pe_image_open(nearest->path);
	nearest->is_opened = true;
	return nearest->image && address - nearest->base < pe_image_size(nearest->image) ? nearest : NULL;
}

/* Finds what the loader added to the file's own addresses. */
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

static void report(struct address_map *address_map, const struct mapping *mapping)
{
	struct stat status;
	uint64_t bias = 0;
	if (stat(mapping->path, &status) != 0 || !S_ISREG(status.st_mode))
		return;
	int fd = open(mapping->path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return;
	if (!address_map->is_of_file && !find_bias(fd, mapping, &bias)) {
		close(fd);
		return;
	}
	/* On success, libdw owns the descriptor. */
	if (!dwfl_report_elf(address_map->dwfl, mapping->path, mapping->path, fd, bias, true))
		close(fd);
}

Dwfl *address_map_dwfl(struct address_map *address_map)
{
	/* Debugging data comes from this machine's files alone. */
	static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_build_id_find_elf,
	                                         .find_debuginfo = dwfl_build_id_find_debuginfo};
	if (!address_map->dwfl) {
		unsetenv("DEBUGINFOD_URLS");
		address_map->dwfl = dwfl_begin(&callbacks);
	}
	if (!address_map->dwfl || address_map->reported_count == address_map->mapping_count)
		return address_map->dwfl;
	dwfl_report_begin_add(address_map->dwfl);
	while (address_map->reported_count < address_map->mapping_count)
		report(address_map, &address_map->mappings[address_map->reported_count++]);
	dwfl_report_end(address_map->dwfl, NULL, NULL);
	return address_map->dwfl;
}

static pid_t next_thread(Dwfl *dwfl, void *address_map, void **thread)
{
	return 0;
}

static bool get_thread(Dwfl *dwfl, pid_t tid, void *address_map, void **thread)
{
	*thread = address_map;
	return true;
}

static bool read_stack(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word, void *address_map)
{
	const struct stack_copy *copy = ((struct address_map *)address_map)->copy;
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
static bool set_registers_32_bit(Dwfl_Thread *thread, const struct address_map *address_map)
{
	struct {
		uint32_t ebp, edx, ecx, return_address;
	} pushed;
	const struct stack_copy *copy = address_map->copy;
	uint64_t registers[ARRAY_LENGTH(register_places_32_bit)];
	Dwarf_Word values[ARRAY_LENGTH(register_places_32_bit)];
	memcpy(registers, copy->registers, sizeof(registers));
	const struct mapping *mapping = address_map_mapping_at(address_map, registers[INSTRUCTION_POINTER]);
	if (mapping && string_equal(mapping->path, "[vdso]") && copy->length >= sizeof(pushed)) {
		memcpy(&pushed, copy->bytes, sizeof(pushed));
		if (pushed.ebp == (uint32_t)registers[FRAME_POINTER] &&
		    address_map_mapping_at(address_map, pushed.return_address)) {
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
/* 32-bit stacks are not unwound on this architecture, so the sample has only its innermost frame. */
static bool set_registers_32_bit(Dwfl_Thread *thread, const struct address_map *address_map)
{
	return false;
}
#endif

static bool set_registers(Dwfl_Thread *thread, void *address_map)
{
	const struct stack_copy *copy = ((struct address_map *)address_map)->copy;
	Dwarf_Word values[ARRAY_LENGTH(register_places)];
	if (copy->is_32_bit)
		return set_registers_32_bit(thread, address_map);
	for (size_t i = 0; i < ARRAY_LENGTH(values); i++)
		values[i] = copy->registers[register_places[i]];
	dwfl_thread_state_register_pc(thread, copy->registers[INSTRUCTION_POINTER]);
	return dwfl_thread_state_registers(thread, 0, ARRAY_LENGTH(values), values);
}

struct walk {
	struct address_map *address_map;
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
	if (walk->count > 0 && !address_map_mapping_at(walk->address_map, address))
		return DWARF_CB_ABORT;
	walk->frames[walk->count++] =
		(struct stack_frame){.address_map = walk->address_map, .address = address};
	return walk->count < MAX_STACK_DEPTH ? DWARF_CB_OK : DWARF_CB_ABORT;
}

/* 32-bit images have no tables for that, so the sample has only its innermost frame. */
static size_t unwind_windows(struct address_map *address_map, const struct stack_copy *copy,
                             struct stack_frame frames[MAX_STACK_DEPTH])
{
	struct pe_context context = pe_unwind_begin(copy);
	size_t count = 0;
	while (count < MAX_STACK_DEPTH) {
		uint64_t address = context.instruction - (count > 0);
		const struct loaded_image *loaded = address_map_image_at(address_map, address);
		if (!loaded)
			break;
		frames[count++] = (struct stack_frame){.address_map = address_map, .address = address};
		if (copy->is_32_bit ||
		    !pe_unwind_step(&context, loaded->image, (uint32_t)(address - loaded->base)))
			break;
	}
	return count;
}

size_t address_map_unwind(struct address_map *address_map, const struct stack_copy *copy,
                          struct stack_frame frames[MAX_STACK_DEPTH])
{
	static const Dwfl_Thread_Callbacks callbacks = {.next_thread = next_thread,
	                                                .get_thread = get_thread,
	                                                .memory_read = read_stack,
	                                                .set_initial_registers = set_registers};
	struct walk walk = {.address_map = address_map, .frames = frames};
	/* Only on x86 do the registers lie where the Windows unwinder looks. */
	if (IS_X86 && address_map_image_at(address_map, copy->registers[INSTRUCTION_POINTER]))
		return unwind_windows(address_map, copy, frames);
	Dwfl *dwfl = address_map_dwfl(address_map);
	address_map->copy = copy;
	if (!address_map->is_attached && dwfl)
		address_map->is_attached = dwfl_attach_state(dwfl, NULL, 1, &callbacks, address_map);
	if (address_map->is_attached)
		dwfl_getthread_frames(dwfl, 1, take_frame, &walk);
	if (walk.count == 0)
		frames[walk.count++] = (struct stack_frame){.address_map = address_map,
		                                            .address = copy->registers[INSTRUCTION_POINTER]};
	return walk.count;
}

void address_map_destroy(struct address_map *address_map)
{
	if (!address_map)
		return;
	start_over(address_map);
	for (size_t i = 0; i < address_map->mapping_count; i++)
		free(address_map->mappings[i].path);
	for (size_t i = 0; i < address_map->image_count; i++) {
		pe_image_destroy(address_map->images[i].image);
		free(address_map->images[i].path);
	}
	free(address_map->images);
	free(address_map->mappings);
	free(address_map->symbols);
	free(address_map);
}
