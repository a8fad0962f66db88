#include "base/last-line.h"

#include <ctype.h>

#include "base/text.h"
#include "base/token.h"

#define HIDDEN "..."

void last_line_feed(struct last_line *line, const char *data, size_t size)
{
	for (const char *c = data; c < data + size; c++) {
		if (*c == '\n' || *c == '\r')
			line->has_ended = true;
		if (!*c || (line->has_ended && isspace((unsigned char)*c)))
			continue;
		if (line->has_ended)
			line->length = 0;
		line->has_ended = false;
		if (line->length < sizeof(line->text) - 1)
			line->text[line->length++] = *c;
	}
	line->text[line->length] = '\0';
}

/* Up to the next space that is not part of the secret. */
static size_t word_size(const char *at, const char *secret)
{
	const char *inside = secret ? strstr(at, secret) : NULL;
	const char *from = inside && inside < strchrnul(at, ' ') ? inside + strlen(secret) : at;

	return (size_t)(strchrnul(from, ' ') - at);
}

/* How many bytes at `at` must not be shown. `url` is the :// of this word, if it has had one. */
static size_t secret_size(const char *at, const char *url, const char *secret)
{
	size_t word = url ? word_size(at, secret) : 0;
	const char *sign = url && at == url + strlen("://") ? memrchr(at, '@', word) : NULL;

	if (sign)
		return (size_t)(sign - at);
	if (secret && text_starts_with(at, secret))
		return strlen(secret);
	if (!url || at <= url + strlen("://"))
		return 0;
	if (at[-1] == '?')
		return word;

	size_t part = strcspn(at, "/? ");
	part -= part > 0 && at[part - 1] == ':'; /* as in "URL: cause" */
	return at[-1] == '/' && is_token_at(url, at, part) ? part : 0;
}

static size_t colour_size(const char *at)
{
	size_t size = text_starts_with(at, "\033[") ? 2 + strspn(at + 2, "0123456789;") : 0;

	return size > 0 && at[size] == 'm' ? size + 1 : 0;
}

struct quote last_line_quote(const struct last_line *line, const char *secret)
{
	struct quote quote;
	char shown[sizeof(quote.text) + sizeof(HIDDEN)];
	size_t length = 0;
	const char *url = NULL;

	for (const char *at = line->text; *at && length < sizeof(quote.text);) {
		size_t hidden = secret_size(at, url, secret);

		if (hidden > 0) {
			length = (size_t)(stpcpy(shown + length, HIDDEN) - shown);
			at += hidden;
		} else if (colour_size(at) > 0) {
			at += colour_size(at);
		} else {
			if (*at == ' ' || text_starts_with(at, "://"))
				url = *at == ' ' ? NULL : at;
			shown[length++] = *at++;
		}
	}
	shown[length] = '\0';
	text_copy(quote.text, sizeof(quote.text), shown);
	text_sanitize(quote.text);
	return quote;
}
