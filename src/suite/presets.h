/* Reads CMake's presets, as far as they say where a build goes. See cmake-presets(7). */
#pragma once

/*
 * The absolute `binaryDir` of a configure preset. NULL where it has none, and where the files are at fault,
 * which CMake then reports.
 */
char *preset_build_folder(const char *project_folder, const char *name);
