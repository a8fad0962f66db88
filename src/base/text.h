/* Bounded strings. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/macros.h"

/* Of a named section of the configuration, such as [uplink nas]. */
#define SECTION_NAME_MAX 32

static inline bool text_equal(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static inline bool text_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The size of the byte-order mark that some editors put first, or 0. */
static inline size_t text_bom_size(const char *text)
{
	return text_starts_with(text, "\ufeff") ? strlen("\ufeff") : 0;
}

/* These four functions cut what does not fit, never inside a UTF-8 character. */
void text_copy(char *buffer, size_t size, const char *text);
void text_format(char *buffer, size_t size, const char *format, ...) PRINTF_LIKE(3, 4);
void text_vformat(char *buffer, size_t size, const char *format, va_list arguments)
	PRINTF_LIKE(3, 0);
void text_append(char *buffer, size_t size, const char *format, ...) PRINTF_LIKE(3, 4);

/* These two allocate, and cut nothing. The caller frees the text, which is NULL if memory ran
 * out. */
char *text_new(const char *format, ...) PRINTF_LIKE(1, 2);
char *text_vnew(const char *format, va_list arguments) PRINTF_LIKE(1, 0);

/* Replaces control characters, so that outside text can neither forge a log line nor steer a
 * terminal. Also replaces invalid UTF-8, for which systemd would ignore a status and hide an
 * entry. */
void text_sanitize(char *text);

/* FNV-1a. The checksum is part of names that users keep, so the algorithm can never change. */
#define CHECKSUM_START 2166136261U
uint32_t checksum_add(uint32_t sum, const void *data, size_t size);

static inline uint32_t text_checksum(const char *text)
{
	return checksum_add(CHECKSUM_START, text, strlen(text));
}

/* Finds the word that a mistyped word was meant to be. Set `typed`, offer each candidate, and read
 * `best`, which stays NULL if none is close. */
struct suggestion {
	const char *typed;
	const char *best;
	size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);
