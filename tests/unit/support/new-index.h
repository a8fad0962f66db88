/* Making the index's tables takes longer than all else in a short test. Tests that begin thousands
 * of stores therefore make them once, and copy the file. */
#pragma once

/* Writes the file as schema_open() makes it, and the folders above it. */
void new_index_write(const char *path);
