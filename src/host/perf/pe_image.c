/* The offsets are those of Microsoft's PE format specification. */
#include "host/perf/pe_image.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/memory.h"

enum {
	HEADER_POINTER = 0x3c,
	IMAGE_SIZE_OFFSET = 56,
	MAGIC_32_BIT = 0x10b,
	DIRECTORIES_32_BIT = 96,
	DIRECTORIES_64_BIT = 112,
	EXPORT_DIRECTORY = 0,
	EXCEPTION_DIRECTORY = 3,
	FUNCTION_TYPE = 0x20,
	MAX_NAME_BYTES = 1024,
};

struct file_header {
	char signature[4];
	uint16_t machine, section_count;
	uint32_t time, symbols_offset, symbol_count;
	uint16_t optional_bytes, flags;
};

struct directory {
	uint32_t address, size;
};

struct section {
	char name[8];
	uint32_t size, address, file_size, file_offset;
	uint32_t unused[4];
};

struct __attribute__((packed)) coff_symbol {
	char name[8]; /* or a zero and an offset into the strings that follow the table */
	uint32_t value;
	int16_t section;
	uint16_t type;
	uint8_t storage, auxiliary_count;
};

struct exports {
	uint32_t unused[5];
	uint32_t function_count, name_count, functions, names, ordinals;
};

struct named_address {
	uint32_t address;
	bool is_export;
	char *name;
};

struct pe_image {
	const uint8_t *bytes;
	size_t length;
	bool is_mapped, is_32_bit;
	struct file_header header;
	uint32_t size;
	struct directory directories[EXCEPTION_DIRECTORY + 1];
	struct section *sections;
	struct named_address *names; /* by address, once one has been asked for */
	size_t name_count;
	bool has_read_names;
};

static bool read_file(const struct pe_image *image, uint64_t offset, void *into, size_t size)
{
	if (offset > image->length || size > image->length - offset)
		return false;
	memcpy(into, image->bytes + offset, size);
	return true;
}

static bool read_headers(struct pe_image *image)
{
	uint32_t start = 0;
	uint16_t magic = 0;
	if (!read_file(image, HEADER_POINTER, &start, sizeof(start)))
		return false;
	if (!read_file(image, start, &image->header, sizeof(image->header)))
		return false;
	if (memcmp(image->header.signature, "PE\0", sizeof(image->header.signature)) != 0)
		return false;
	uint64_t optional = (uint64_t)start + sizeof(image->header);
	if (!read_file(image, optional, &magic, sizeof(magic)))
		return false;
	image->is_32_bit = magic == MAGIC_32_BIT;
	uint64_t directories = optional + (image->is_32_bit ? DIRECTORIES_32_BIT : DIRECTORIES_64_BIT);
	if (!read_file(image, optional + IMAGE_SIZE_OFFSET, &image->size, sizeof(image->size)))
		return false;
	if (!read_file(image, directories, image->directories, sizeof(image->directories)))
		return false;
	image->sections = memory_zeroed(image->header.section_count + 1, sizeof(*image->sections));
	return read_file(image, optional + image->header.optional_bytes, image->sections,
	                 image->header.section_count * sizeof(*image->sections));
}

struct pe_image *pe_image_parse(const uint8_t *bytes, size_t length)
{
	struct pe_image *image = memory_zeroed(1, sizeof(*image));
	*image = (struct pe_image){.bytes = bytes, .length = length};
	if (read_headers(image))
		return image;
	pe_image_destroy(image);
	return NULL;
}

struct pe_image *pe_image_open(const char *path)
{
	struct stat status;
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0 || fstat(fd, &status) != 0)
		return NULL;
	void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (bytes == MAP_FAILED)
		return NULL;
	struct pe_image *image = pe_image_parse(bytes, (size_t)status.st_size);
	if (image)
		image->is_mapped = true;
	else
		munmap(bytes, (size_t)status.st_size);
	return image;
}

void pe_image_destroy(struct pe_image *image)
{
	if (!image)
		return;
	if (image->is_mapped)
		munmap((void *)image->bytes, image->length);
	for (size_t i = 0; i < image->name_count; i++)
		free(image->names[i].name);
	free(image->names);
	free(image->sections);
	free(image);
}

uint32_t pe_image_size(const struct pe_image *image)
{
	return image->size;
}

/* Returns an offset beyond the file where it has nothing for that address. */
static uint64_t offset_of(const struct pe_image *image, uint32_t address)
{
	for (const struct section *section = image->sections;
	     section < image->sections + image->header.section_count; section++) {
		if (address >= section->address && address - section->address < section->file_size)
			return (uint64_t)section->file_offset + (address - section->address);
	}
	return UINT64_MAX;
}

bool pe_image_read(const struct pe_image *image, uint32_t address, void *into, size_t size)
{
	return read_file(image, offset_of(image, address), into, size);
}

bool pe_image_find_function(const struct pe_image *image, uint32_t address, struct pe_function *function)
{
	struct directory table = image->directories[EXCEPTION_DIRECTORY];
	uint32_t low = 0;
	uint32_t high = table.size / sizeof(*function);
	while (low < high) {
		uint32_t middle = (low + high) / 2;
		if (!pe_image_read(image, table.address + middle * (uint32_t)sizeof(*function), function,
		                   sizeof(*function)))
			return false;
		if (address < function->start)
			high = middle;
		else if (address >= function->end)
			low = middle + 1;
		else
			return true;
	}
	return false;
}

static void add_name(struct pe_image *image, uint32_t address, uint64_t offset, size_t max_bytes,
                     bool is_export)
{
	if (offset >= image->length)
		return;
	const char *name = (const char *)image->bytes + offset;
	size_t length = strnlen(name, MIN(max_bytes, image->length - offset));
	/* The 32-bit calling conventions put an underscore before each symbol. */
	bool is_decorated = image->is_32_bit && !is_export && length > 1 && *name == '_';
	*ARRAY_APPEND(image->names, image->name_count) =
		(struct named_address){.address = address,
	                               .is_export = is_export,
	                               .name = string_copy_part(name + is_decorated, length - is_decorated)};
}

static void read_symbols(struct pe_image *image)
{
	struct coff_symbol symbol = {0};
	uint64_t strings =
		image->header.symbols_offset + image->header.symbol_count * (uint64_t)sizeof(symbol);
	for (uint64_t at = image->header.symbols_offset; at < strings;
	     at += (1 + symbol.auxiliary_count) * sizeof(symbol)) {
		uint32_t long_name[2];
		if (!read_file(image, at, &symbol, sizeof(symbol)))
			return;
		if (symbol.type != FUNCTION_TYPE || symbol.section < 1 ||
		    symbol.section > image->header.section_count)
			continue;
		uint32_t address = image->sections[symbol.section - 1].address + symbol.value;
		memcpy(long_name, symbol.name, sizeof(long_name));
		if (long_name[0] == 0)
			add_name(image, address, strings + long_name[1], MAX_NAME_BYTES, false);
		else
			add_name(image, address, at, sizeof(symbol.name), false);
	}
}

static void read_exports(struct pe_image *image)
{
	struct exports exports;
	if (!pe_image_read(image, image->directories[EXPORT_DIRECTORY].address, &exports, sizeof(exports)))
		return;
	for (uint32_t i = 0; i < MIN(exports.name_count, UINT16_MAX); i++) {
		uint32_t name = 0;
		uint32_t address = 0;
		uint16_t ordinal = 0;
		if (!pe_image_read(image, exports.names + 4 * i, &name, sizeof(name)))
			return;
		if (!pe_image_read(image, exports.ordinals + 2 * i, &ordinal, sizeof(ordinal)))
			return;
		if (pe_image_read(image, exports.functions + 4U * ordinal, &address, sizeof(address)))
			add_name(image, address, offset_of(image, name), MAX_NAME_BYTES, true);
	}
}

static int by_address(const void *a, const void *b)
{
	uint32_t left = ((const struct named_address *)a)->address;
	uint32_t right = ((const struct named_address *)b)->address;
	return (left > right) - (left < right);
}

static void read_names(struct pe_image *image)
{
	image->has_read_names = true;
	read_symbols(image);
	if (image->name_count == 0)
		read_exports(image);
	if (image->name_count > 0)
		qsort(image->names, image->name_count, sizeof(*image->names), by_address);
}

const char *pe_image_name(struct pe_image *image, uint32_t address)
{
	struct pe_function function;
	if (!image->has_read_names)
		read_names(image);
	size_t low = 0;
	size_t high = image->name_count;
	while (low < high) {
		size_t middle = (low + high) / 2;
		if (image->names[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (low == 0)
		return NULL;
	const struct named_address *before = &image->names[low - 1];
	if (pe_image_find_function(image, address, &function))
		return function.start == before->address ? before->name : NULL;
	/* Any number of nameless functions may follow an export. */
	return before->is_export ? NULL : before->name;
}
