/* The characters of UTF-8 text. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define UTF8_INVALID 0xfffd

/* Reads one character, and moves past it. What is not UTF-8 reads as UTF8_INVALID. */
static inline uint32_t utf8_next(const char **text)
{
	uint32_t code = (uint8_t)(*text)[0];
	unsigned more = code >= 0xf0 ? 3 : code >= 0xe0 ? 2 : 1;
	uint32_t least = code >= 0xf0 ? 0x10000 : code >= 0xe0 ? 0x800 : 0x80;

	++*text;
	if (code < 0x80)
		return code;
	if (code < 0xc2 || code > 0xf4)
		return UTF8_INVALID;
	for (code &= 0x3fU >> more; more > 0; more--, ++*text) {
		if (((uint8_t)(*text)[0] & 0xc0) != 0x80)
			return UTF8_INVALID;
		code = code << 6 | ((uint8_t)(*text)[0] & 0x3f);
	}

	bool is_surrogate = code >= 0xd800 && code < 0xe000;
	return code < least || code > 0x10ffff || is_surrogate ? UTF8_INVALID : code;
}

/* Writes a character at *length and advances *length, unless the character would pass `limit`. */
static inline bool utf8_append(char *text, size_t limit, size_t *length, uint32_t code)
{
	unsigned more = code >= 0x10000 ? 3 : code >= 0x800 ? 2 : code >= 0x80;

	if (*length + more >= limit)
		return false;
	text[(*length)++] = (char)(more ? 0xff80U >> more | code >> 6 * more : code);
	while (more-- > 0)
		text[(*length)++] = (char)(0x80 | (code >> 6 * more & 0x3f));
	return true;
}

/* Whether `code` is valid, and neither a control character nor a Unicode noncharacter. */
static inline bool utf8_is_plain(uint32_t code)
{
	bool is_control = code < 0x20 || (code >= 0x7f && code < 0xa0);
	bool is_reserved = (code >= 0xfdd0 && code < 0xfdf0) || (code & 0xffff) >= 0xfffe;

	return code != UTF8_INVALID && !is_control && !is_reserved;
}
