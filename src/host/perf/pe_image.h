/* Reads a Windows executable or DLL that Wine has loaded. Addresses count from the image's base. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct pe_image;

/* A row of the exception table, which only 64-bit images have. */
struct pe_function {
	uint32_t start, end, unwind_info;
};

/* Returns NULL if the file is no such image. */
struct pe_image *pe_image_open(const char *path);
/* Takes the whole file, which must outlive the image. */
struct pe_image *pe_image_parse(const uint8_t *bytes, size_t length);
/* This is safe to call with NULL. */
void pe_image_destroy(struct pe_image *image);

uint32_t pe_image_size(const struct pe_image *image);
/* Returns false unless the file holds all of those bytes. */
bool pe_image_read(const struct pe_image *image, uint32_t address, void *into, size_t size);
bool pe_image_find_function(const struct pe_image *image, uint32_t address, struct pe_function *function);
/* From the symbol table that GCC and clang leave, or else from the exports. NULL if neither has it. */
const char *pe_image_name(struct pe_image *image, uint32_t address);
