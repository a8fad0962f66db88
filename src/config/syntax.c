/* The lines of a configuration file, with a message for each mistake that people make in them. */
#include "config/syntax.h"

#include <ctype.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <strings.h>

#include "base/io.h"
#include "config/loader.h"
#include "config/typos.h"

static bool is_comment_or_end(const char *text)
{
	text += strspn(text, BLANKS);
	return *text == '\0' || *text == '#' || *text == ';';
}

/* The first quote like the opening one that nothing but a comment follows. */
static char *closing_quote(char *value)
{
	for (char *quote = value; (quote = strchr(quote + 1, value[0]));)
		if ((!quote[1] || isblank((unsigned char)quote[1])) && is_comment_or_end(quote + 1))
			return quote;
	return NULL;
}

static bool begins_with_point(const char *text)
{
	text += strspn(text, BLANKS "(");
	return isdigit((unsigned char)*text) && text[strspn(text, DIGITS BLANKS ".%px")] == ',';
}

static enum cut cut_comment(char *value)
{
	char *at = value;

	while (*at && !(strchr("#;", *at) && (at == value || isblank((unsigned char)at[-1]))))
		at++;
	if (!*at)
		return CUT_NOTHING;

	enum cut cut = at[0] == '#' && isdigit((unsigned char)at[1]) ? CUT_NUMBER : CUT_COMMENT;
	if (at[0] == ';' && begins_with_point(at + 1))
		cut = CUT_POINT;
	while (at > value && isblank((unsigned char)at[-1]))
		at--;
	*at = '\0';
	return cut;
}

/* `end` is the quote that seems to close the one that `value` begins with. */
static const char *quoting_mistake(const char *value, const char *end)
{
	const char *inner = strchr(value + 1, value[0]);

	if (inner == end)
		return NULL;
	if (inner[-1] == '\\')
		return "a backslash does not escape a quote; use single quotes inside double ones, or the other way round";
	/* "a "b" ; c", where what looks like a comment may be the rest; "a" and "b"; and ""a"". */
	if (strchr(end + 1, *end) ||
	    (isblank((unsigned char)inner[1]) && strchr(inner + 1, *end) < end) ||
	    (inner == value + 1 && end[-1] == *end))
		return "it is not clear which quote ends the value; use single quotes inside double ones, or the other way round";
	return NULL;
}

static void parse_quoted(struct loader *loader, const char *name, char *value)
{
	char *end = closing_quote(value);
	const char *mistake =
		end ? quoting_mistake(value, end)
		    : "the value opens a quote that does not close at its end; put all of it in double quotes";

	if (mistake) {
		loader_mistake(loader, "%s", mistake);
		return;
	}
	*end = '\0';
	loader_key(loader, name, value + 1, CUT_NOTHING);
}

/* Names an invisible character that would silently join the value, or hide a comment's start. */
static const char *invisible_at_edge(const char *value)
{
	const char *found = invisible_at(value);

	for (const char *edge = value; !found && *edge;) {
		edge += 1 + strcspn(edge + 1, "#;");
		found = invisible_before(value, edge);
	}
	return found;
}

static void parse_unquoted(struct loader *loader, const char *name, char *value)
{
	enum cut cut = cut_comment(value);
	const char *invisible = invisible_at_edge(value);

	if (invisible)
		loader_mistake(
			loader,
			"there is %s beside the value; type the line again, or put the value in double quotes",
			invisible);
	else if (is_curly_quote(value))
		loader_mistake(
			loader,
			"the value begins with a typographic quote; use straight ones: \"...\"");
	else if (fnmatch("[=>][ \t]*", value, 0) == 0)
		loader_mistake(loader, "only one = stands between a key and its value");
	else if (fnmatch("*[ \t]\\\\", value, 0) == 0)
		loader_mistake(loader, "a backslash does not join lines; write the value on one");
	else
		loader_key(loader, name, value, cut);
}

/* `sign` is the = or : in the line. */
static void parse_pair(struct loader *loader, char *line, char *sign)
{
	char *value = sign + 1;

	while (sign > line && isspace((unsigned char)sign[-1]))
		sign--;
	*sign = '\0';
	while (isspace((unsigned char)*value))
		value++;
	(value[0] == '"' || value[0] == '\'' ? parse_quoted : parse_unquoted)(loader, line, value);
}

static void parse_header(struct loader *loader, char *line)
{
	char *end = strchr(line, ']');

	if (line[0] == '[' && end && is_comment_or_end(end + 1)) {
		*end = '\0';
		loader_section(loader, line + 1);
		return;
	}
	loader_mistake(loader, "a section's name stands between [ and ], on a line of its own");
	loader_section(loader, NULL);
}

static void parse_statement(struct loader *loader, char *line)
{
	size_t head = strcspn(line, "=:#;");
	const char *invisible = invisible_within(line, line + head);
	bool is_header = line[0] == '[' || (!line[head] && strpbrk(line, "[]"));

	if (invisible) {
		loader_mistake(loader,
			       "the line has %s in it, as text from a web page may; type it again",
			       invisible);
		if (is_header)
			loader_section(loader, NULL);
	} else if (is_header) {
		parse_header(loader, line);
	} else if (is_comment_or_end(line)) {
		return;
	} else if (strpbrk(line, "=:")) {
		parse_pair(loader, line, strpbrk(line, "=:"));
	} else {
		loader_mistake(loader, "this is neither [section], key = value nor a # comment");
	}
}

static void parse_line(struct loader *loader, char *line)
{
	size_t length = strlen(line);

	while (length > 0 && isspace((unsigned char)line[length - 1]))
		line[--length] = '\0';
	/* Files that were joined with cat have a byte-order mark in the middle. */
	line += text_bom_size(line);
	line += strspn(line, BLANKS "\f\v");

	/* An editor shows these as line breaks, but a comment would swallow the lines after
	 * them. */
	if (strchr(line, '\r'))
		loader_mistake(loader,
			       "the line has a carriage return inside; end lines with LF or CRLF");
	else if (strstr(line, "\u2028") || strstr(line, "\u2029"))
		loader_mistake(
			loader,
			"the line has a word processor's line break inside; end lines with LF or CRLF");
	else if (length > CONFIG_LINE_MAX)
		loader_mistake(loader, "the line is longer than %d bytes", CONFIG_LINE_MAX);
	else
		parse_statement(loader, line);
}

static void point_at_line(struct loader *loader, const char *path, int line)
{
	text_format(loader->place.text, sizeof(loader->place.text), "%.300s:%d", path, line);
}

int syntax_parse(struct loader *loader, const char *path)
{
	CLEANUP(blob_unrefp) struct blob *file = NULL;
	int line = 1;

	TRY(file_read(AT_FDCWD, path, CONFIG_FILE_MAX, &file));
	point_at_line(loader, path, line);
	if (memchr(file->data, '\0', file->size)) {
		loader_mistake(
			loader,
			"this is not plain text; save it as UTF-8, not as UTF-16 or \"Unicode\"");
		return 0;
	}
	if (text_starts_with((const char *)file->data, "{\\rtf")) {
		loader_mistake(loader, "this is rich text; save it as plain text");
		return 0;
	}

	for (char *rest = (char *)file->data; rest; line++) {
		point_at_line(loader, path, line);
		parse_line(loader, strsep(&rest, "\n"));
	}
	return 0;
}

/* Turns the ASCII characters of UTF-16 text, in either byte order, into a string. */
static char *without_nuls(struct blob *file)
{
	char *text = (char *)file->data;
	size_t length = 0;

	for (size_t i = 0; i < file->size; i++)
		if (text[i])
			text[length++] = text[i];
	text[length] = '\0';
	return text;
}

int syntax_has_section(const char *path, const char *section)
{
	CLEANUP(blob_unrefp) struct blob *file = NULL;

	TRY(file_read(AT_FDCWD, path, CONFIG_FILE_MAX, &file));
	for (char *rest = without_nuls(file); rest;) {
		const char *line = strsep(&rest, "\r\n");
		const char *sign = line + strcspn(line, "[#;=");

		if (*sign == '[' &&
		    strncasecmp(sign + 1 + strspn(sign + 1, BLANKS), section, strlen(section)) == 0)
			return true;
	}
	return false;
}
