/* Where each value of a configuration came from, and how it was written there. */
#pragma once

#include "base/list.h"
#include "config/values.h"

/* "camd.conf:12", or "--set camera.source" */
struct place {
	char text[320];
};

struct origin {
	struct list link;
	const void *field;
	const struct key *key; /* NULL for a section's header */
	struct place place;
	const char *name; /* the key as it was typed */
	char text[];	  /* empty where the default was restored */
};

/* Replaces the field's earlier origins, unless its values accumulate. */
MUST_CHECK int origin_add(struct list *origins, const void *field, const struct key *key,
			  const char *name, const char *text, const struct place *place);

/* The field's last origin, or NULL. */
const struct origin *origin_find(const struct list *origins, const void *field);

void origins_clear(struct list *origins);
