/* A call that fails returns a negative errno for programs and fills an error for people. */
#pragma once

#include <errno.h>

#include "base/macros.h"
#include "base/text.h"

/* Whole sentences that name the thing, the cause and, where there is one, the remedy. */
struct error {
	char text[768];
};

/* What comes before a quote of somebody else's words, at the end of an error's text. */
#define ERROR_QUOTE " It says: \""

/* Describes the failure and evaluates to `code`: return FAIL(error, -EBUSY, "...", ...); `code` is
 * read first, so `code` may be -errno, and the format may use %m. */
#define FAIL(error, code, ...)                                                  \
	({                                                                      \
		int code_ = (code);                                             \
		text_format((error)->text, sizeof((error)->text), __VA_ARGS__); \
		code_;                                                          \
	})

/* The negative errno of the call that just failed. */
static inline int last_error(void)
{
	return errno > 0 ? -errno : -EIO;
}

/* Whether a failure says nothing about the file, and would befall any other too. */
static inline bool is_out_of_resources(int code)
{
	return code == -ENOMEM || code == -EMFILE || code == -ENFILE;
}

/* Returns `code`. If `code` is a failure, puts "SUBJECT: " before the error's text, and uses
 * strerror() where there is no text, as when memory ran out. The error must have started empty. */
int error_about(struct error *error, int code, const char *subject_format, ...) PRINTF_LIKE(3, 4);

/* The error's text or, if that is empty, what `code` means. */
static inline const char *error_text(const struct error *error, int code)
{
	return error->text[0] ? error->text : strerror(-code);
}
