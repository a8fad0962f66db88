/* The oracle's programs as trees. programs.py gives the notation. */
#pragma once

#include "base/cleanup.h"
#include "base/macros.h"

#define TASK_IDS 4096
#define LOCK_IDS 2
#define LIST_MAX 64

/* Where the notation has a list of tasks, each is a child node: `p` for a fresh task, and `j`
 * for one that exists. */
struct node {
	char op;
	int number; /* MS, ID, LOCK, RX or SUP */
	int second; /* the second sleep of `z` */
	struct node *child;
	struct node *next;
};

/* -EINVAL, -ENOMEM. */
MUST_CHECK int program_parse(const char *text, struct node **ret);
void program_free(struct node *node);
DEFINE_CLEANUP(struct node *, program_free)
