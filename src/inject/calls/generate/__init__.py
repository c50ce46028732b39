"""Writes a C wrapper for every command in the Khronos registries."""
