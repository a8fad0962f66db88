/* Holds camd to its word: notes what its answers promise, and compares that with the store and
 * with what the server has received. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* What it takes to understand the answers to a request. */
struct question {
	char note[32];
	bool is_flush;
	uint64_t stored_before; /* a set of pictures */
};

void audit_reset(bool archived_may_go);

/* The debts to "web" may have been forgotten. */
void audit_excuse_web(void);

/* camd has said by other means than an answer that it has stored this picture. */
void audit_stored(int64_t id);

struct question audit_question(const char *request);
void audit_answer(const struct question *question, json_t *answer);

/* Whether each picture that camd said was stored has reached the archive, or been refused there. */
bool audit_archive_has_all(void);

/* camd has ended. No write may have been left half done. */
void audit_no_temporary_files(void);

/* Opens the store as the next start would, and checks all of it. */
void audit_store(bool commits_may_be_lost);
