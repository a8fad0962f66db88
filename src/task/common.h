/* What all of the library's files use. It includes nothing of camd's. */
#pragma once

#include <evtask.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* For a function or a variable that files share. A static archive hides no name, so its symbol gets
 * the library's prefix. */
#define INTERNAL(name) __asm__("task_internal_" #name) __attribute__((visibility("hidden")))

#define NSEC_PER_MSEC ((int64_t)1000000)
#define NSEC_PER_SEC ((int64_t)1000000000)

/* Circular lists. A head or a link that is zeroed is empty, or in no list. */

static inline bool list_is_empty(const struct task_link *head)
{
	return !head->next || head->next == head;
}

static inline bool list_is_linked(const struct task_link *link)
{
	return link->next;
}

static inline void list_append(struct task_link *head, struct task_link *link)
{
	struct task_link *last = head->previous ?: head;

	*link = (struct task_link){ head, last };
	head->previous = last->next = link;
}

/* Harmless for a link that is in no list. */
static inline void list_remove(struct task_link *link)
{
	if (!link->next)
		return;
	link->previous->next = link->next;
	link->next->previous = link->previous;
	*link = (struct task_link){ 0 };
}

/* Removes and returns the first link, or NULL if there is none. */
static inline struct task_link *list_shift(struct task_link *head)
{
	struct task_link *first = head->next;

	if (!first || first == head)
		return NULL;
	head->next = first->next;
	first->next->previous = head;
	*first = (struct task_link){ 0 };
	return first;
}

/* The body may remove `link`, but no other. */
#define FOR_EACH_LINK(link, head)                                           \
	for (struct task_link *link = (head)->next ?: (head), *link##_next; \
	     (link) != (head) && (link##_next = (link)->next, true); (link) = link##_next)
