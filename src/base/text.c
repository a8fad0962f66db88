#include "base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/utf8.h"

#define WORD_MAX 40

static bool is_continuation(char byte)
{
	return ((unsigned char)byte & 0xc0) == 0x80;
}

/* Drops the last character of a string that was cut at `length`, since it may be partial. */
static void end_at_character(char *buffer, size_t length)
{
	while (length > 0 && is_continuation(buffer[length - 1]))
		length--;
	if (length > 0 && (unsigned char)buffer[length - 1] >= 0xc0)
		length--;
	buffer[length] = '\0';
}

void text_copy(char *buffer, size_t size, const char *text)
{
	size_t length = strnlen(text, size - 1);

	memcpy(buffer, text, length);
	buffer[length] = '\0';
	if (text[length])
		end_at_character(buffer, length);
}

void text_vformat(char *buffer, size_t size, const char *format, va_list arguments)
{
	if ((size_t)vsnprintf(buffer, size, format, arguments) >= size)
		end_at_character(buffer, size - 1);
}

void text_format(char *buffer, size_t size, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	text_vformat(buffer, size, format, arguments);
	va_end(arguments);
}

void text_append(char *buffer, size_t size, const char *format, ...)
{
	size_t length = strlen(buffer);
	va_list arguments;

	va_start(arguments, format);
	text_vformat(buffer + length, size - length, format, arguments);
	va_end(arguments);
}

char *text_vnew(const char *format, va_list arguments)
{
	va_list again;

	va_copy(again, arguments);
	size_t size = (size_t)vsnprintf(NULL, 0, format, again) + 1;
	va_end(again);

	char *text = malloc(size);
	if (text)
		text_vformat(text, size, format, arguments);
	return text;
}

char *text_new(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = text_vnew(format, arguments);
	va_end(arguments);
	return text;
}

void text_sanitize(char *text)
{
	while (*text) {
		const char *next = text;
		bool is_plain = utf8_is_plain(utf8_next(&next));
		size_t size = (size_t)(next - text);

		if (!is_plain)
			memset(text, '?', size);
		text += size;
	}
}

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* How many letters must be added, dropped, changed or swapped to turn `a` into `b`. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t cost[WORD_MAX + 1][WORD_MAX + 1];

	for (size_t i = 0; i <= a_length; i++)
		for (size_t j = 0; j <= b_length; j++) {
			if (i == 0 || j == 0) {
				cost[i][j] = i + j;
				continue;
			}
			size_t best = cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]);
			best = MIN(best, cost[i - 1][j] + 1);
			best = MIN(best, cost[i][j - 1] + 1);
			if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
			    same_letter(a[i - 2], b[j - 1]))
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	return cost[a_length][b_length];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
	size_t typed_length = strlen(suggestion->typed);
	size_t length = strlen(candidate);

	if (typed_length > WORD_MAX || length > WORD_MAX)
		return;
	size_t distance = edit_distance(suggestion->typed, typed_length, candidate, length);
	if (distance > (length + 2) / 3 || (suggestion->best && distance >= suggestion->distance))
		return;
	suggestion->best = candidate;
	suggestion->distance = distance;
}

uint32_t checksum_add(uint32_t sum, const void *data, size_t size)
{
	for (size_t i = 0; i < size; i++)
		sum = (sum ^ ((const uint8_t *)data)[i]) * 16777619U;
	return sum;
}
