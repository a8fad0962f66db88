/* A circular list whose links live inside its items, so that adding an item cannot fail. */
#pragma once

#include <stdbool.h>

#include "base/macros.h"

struct list {
	struct list *next;
	struct list *previous;
};

/* Initializes the head that it is assigned to. */
#define LIST_EMPTY_AT(head)      \
	{                        \
		&(head), &(head) \
	}

static inline void list_init(struct list *head)
{
	head->next = head;
	head->previous = head;
}

static inline bool list_is_empty(const struct list *head)
{
	return head->next == head;
}

static inline void list_append(struct list *head, struct list *link)
{
	link->next = head;
	link->previous = head->previous;
	head->previous->next = link;
	head->previous = link;
}

/* A link that is zeroed, or was removed, is in no list. */
static inline bool list_is_linked(const struct list *link)
{
	return link->next != NULL;
}

/* Harmless for a link that is in no list. */
static inline void list_remove(struct list *link)
{
	if (!list_is_linked(link))
		return;
	link->previous->next = link->next;
	link->next->previous = link->previous;
	*link = (struct list){ 0 };
}

/* Removes and returns the first link, or NULL if there is none. */
static inline struct list *list_shift(struct list *head)
{
	struct list *first = head->next;

	if (first == head)
		return NULL;
	head->next = first->next;
	first->next->previous = head;
	*first = (struct list){ 0 };
	return first;
}

/* The body may remove `item`, but no other. */
#define LIST_FOR_EACH(type, item, head, member)                                          \
	for (type *item = CONTAINER_OF((head)->next, type, member), *item##_next = NULL; \
	     list_link_of(item, offsetof(type, member)) != (head) &&                     \
	     (item##_next = CONTAINER_OF((item)->member.next, type, member), true);      \
	     (item) = item##_next)

/* Reaches a link without dereferencing its item, which the list's head does not have. */
static inline const struct list *list_link_of(const void *item, size_t offset)
{
	return (const void *)((const char *)item + offset);
}
