#include "config/origin.h"

#include <strings.h>

#include "base/cleanup.h"

static void origin_free(struct origin *origin)
{
	list_remove(&origin->link);
	free(origin);
}

/* Keys such as control.NAME share a field, and each name keeps its own last value. */
static bool is_superseded(const struct origin *old, const struct origin *new)
{
	if (old->field != new->field)
		return false;
	if (!new->key->kind->accumulates)
		return true;
	return strchr(new->key->name, '.') ? strcasecmp(old->name, new->name) == 0 : !new->text[0];
}

int origin_add(struct list *origins, const void *field, const struct key *key, const char *name,
	       const char *text, const struct place *place)
{
	struct origin *origin = malloc(sizeof(*origin) + strlen(text) + strlen(name) + 2);

	if (!origin)
		return -ENOMEM;
	*origin = (struct origin){ .field = field, .key = key, .place = *place };
	char *copy = stpcpy(origin->text, text) + 1;
	origin->name = memcpy(copy, name, strlen(name) + 1);

	LIST_FOR_EACH (struct origin, old, origins, link)
		if (is_superseded(old, origin))
			origin_free(old);
	list_append(origins, &origin->link);
	return 0;
}

const struct origin *origin_find(const struct list *origins, const void *field)
{
	const struct origin *last = NULL;

	LIST_FOR_EACH (struct origin, origin, origins, link)
		if (origin->field == field)
			last = origin;
	return last;
}

void origins_clear(struct list *origins)
{
	LIST_FOR_EACH (struct origin, origin, origins, link)
		origin_free(origin);
}
