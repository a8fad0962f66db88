/* A key, and the kinds of value that more than one file knows. The others are beside their keys. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

#define SECRET_MAX 8192
#define COMMAND_MAX 8192
#define CONTROL_PREFIX "control."
#define LIST_SEPARATORS ", \t"

struct key;

struct value {
	const struct key *key;
	const char *text;      /* not empty, unless the key's fallback is */
	const char *directory; /* absolute; what a relative path is relative to */
	const char *name;      /* the key as it was typed */
};

struct value_kind {
	/* On failure, `error` says what is wrong as the end of a sentence, and `field` is as it
	 * was. */
	int (*parse)(const struct value *value, void *field, struct error *error);
	bool is_string;	  /* the field is a char *, which the configuration owns */
	bool is_secret;	  /* a comment after the value may really be part of it */
	bool is_prose;	  /* as is_secret, but the value may be shown */
	bool is_url;	  /* parts of the value may be secret */
	bool accumulates; /* the key may repeat, and each value counts */
	/* For a duration that can be switched off: the word that stands for 0. */
	const char *zero_word;
};

struct key {
	const char *section;
	const char *name;
	const struct value_kind *kind;
	const char *fallback; /* NULL only for a string: none, or worked out later */
	size_t offset;
	size_t size;
	int64_t min;
	int64_t max; /* for text, its length */
	const char *const *words;
	bool needs_restart; /* a reload cannot change the key */
};

/* For a kind's `parse`. Replaces a string with `text`, which it takes over; -ENOMEM for NULL. */
MUST_CHECK int field_take_string(void *field, char *text);

/* Passes over digits, and then any blanks. -1 if there are no digits, or too many. */
long value_read_number(const char **text);

extern const struct value_kind value_text;
extern const struct value_kind value_optional_text; /* "none" gives NULL */
extern const struct value_kind value_command;
extern const struct value_kind value_secret;
extern const struct value_kind value_secret_file; /* stores the file's one line */
extern const struct value_kind value_path;
extern const struct value_kind value_readable_path;
extern const struct value_kind value_socket;
extern const struct value_kind value_keyword;
extern const struct value_kind value_switch; /* a bool */
extern const struct value_kind value_integer;
extern const struct value_kind value_duration;
extern const struct value_kind value_interval; /* or "off" */
extern const struct value_kind value_hours;
extern const struct value_kind value_days;
extern const struct value_kind value_latitude;
extern const struct value_kind value_longitude;
extern const struct value_kind value_pause;	 /* a duration, or "none" */
extern const struct value_kind value_timeout;	 /* or "auto" */
extern const struct value_kind value_expiry;	 /* or "never" */
extern const struct value_kind value_size_limit; /* or "none" */
extern const struct value_kind value_byte_rate;	 /* or "none" */
extern const struct value_kind value_shape;	 /* a struct region */
extern const struct value_kind value_crop;
extern const struct value_kind value_control; /* for every key that has CONTROL_PREFIX */
extern const struct value_kind value_rpicam_arguments;
