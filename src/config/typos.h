/* What gets into a configuration by accident: from a web page, a word processor, or the habits of
 * another syntax. No answer repeats the text, which may be a secret. */
#pragma once

#include "config/values.h"

/* These three functions name a character that an editor does not show, as "a no-break space", or
 * give NULL: the one that `text` begins with, the one just before `end`, and the first of all
 * before `end`. */
const char *invisible_at(const char *text);
const char *invisible_before(const char *text, const char *end);
const char *invisible_within(const char *text, const char *end);

/* Whether `text` begins with a typographic quote. */
bool is_curly_quote(const char *text);

/* Whether a value, though valid, is probably not what was meant. `advice` then says why, as the
 * rest of a sentence about the value. */
bool value_has_typo(const struct key *key, const char *text, struct error *advice);

/* Whether a file that is not read was probably meant as a drop-in, rather than as a backup. */
bool is_misnamed_drop_in(const char *name);
