#include "output.h"

#include <limits.h>

#define GREEN "\033[32m"
#define BOLD_RED "\033[1;31m"
#define PLAIN "\033[0m"

static PRINTF_LIKE(2, 0) void write_line(FILE *output, const char *format, va_list arguments)
{
	char line[PATH_MAX + 1024];

	text_vformat(line, sizeof(line), format, arguments);
	text_sanitize(line);
	size_t length = strlen(line);
	while (length > 0 && line[length - 1] == ' ')
		length--;
	fprintf(output, "%.*s\n", (int)length, line);
}

void say(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	write_line(stdout, format, arguments);
	va_end(arguments);
}

void complain(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	write_line(stderr, format, arguments);
	va_end(arguments);
}

void complain_of_each(const json_t *texts)
{
	json_t *text;
	size_t i;

	json_array_foreach (texts, i, text)
		complain("%s", json_string_value(text) ?: "");
}

void say_json(const json_t *value)
{
	json_dumpf(value, stdout, JSON_ENCODE_ANY);
	putchar('\n');
}

bool takes_escapes(int fd)
{
	return isatty(fd) && !text_equal(getenv("TERM") ?: "", "dumb");
}

void begin_line(enum tone tone, const char *format, ...)
{
	bool is_unwanted = (getenv("NO_COLOR") ?: "")[0] != '\0';
	char words[1024];
	va_list arguments;

	va_start(arguments, format);
	text_vformat(words, sizeof(words), format, arguments);
	va_end(arguments);
	text_sanitize(words);
	if (tone == TONE_PLAIN || is_unwanted || !takes_escapes(STDOUT_FILENO))
		fputs(words, stdout);
	else
		printf("%s%s" PLAIN, tone == TONE_GOOD ? GREEN : BOLD_RED, words);
}
