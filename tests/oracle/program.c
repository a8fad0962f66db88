#include "program.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#define BLANKS " \t\n"

static int read_node(const char **text, struct node **ret);
static int read_list(const char **text, struct node *node, char implied_op);

static int read_number(const char **text, int least, int most, int *ret)
{
	char *end;
	long number = strtol(*text, &end, 10);

	if (end == *text || number < least || number > most)
		return -EINVAL;
	*text = end;
	*ret = (int)number;
	return 0;
}

static int read_operands(const char **text, struct node *node)
{
	switch (node->op) {
	case 'f':
	case 'e':
	case 'v':
	case 'u':
	case 't':
		return 0;
	case 's':
		return read_number(text, 0, INT_MAX, &node->number);
	case 'z':
		TRY(read_number(text, 0, INT_MAX, &node->number));
		return read_number(text, 0, INT_MAX, &node->second);
	case 'k':
	case 'j':
	case 'h':
		return read_number(text, 0, TASK_IDS - 1, &node->number);
	case 'p':
	case 'm':
		TRY(read_number(text, 0, TASK_IDS - 1, &node->number));
		return read_node(text, &node->child);
	case 'w':
		TRY(read_number(text, INT_MIN, INT_MAX, &node->number));
		return read_node(text, &node->child);
	case 'l':
		TRY(read_number(text, 0, LOCK_IDS - 1, &node->number));
		return read_node(text, &node->child);
	case 'G':
		TRY(read_number(text, 0, 1, &node->number));
		return read_node(text, &node->child);
	case 'C':
	case 'R':
		return read_node(text, &node->child);
	case 'F':
		TRY(read_node(text, &node->child));
		return read_node(text, &node->child->next);
	case 'q':
		return read_list(text, node, 0);
	case 'g':
	case 'a':
		TRY(read_number(text, 0, 1, &node->number));
		return read_list(text, node, node->op == 'g' ? 'p' : 'j');
	default:
		return -EINVAL;
	}
}

/* *ret is set even on failure, so that freeing the root frees a half-read tree. */
static int read_node_as(const char **text, char op, struct node **ret)
{
	*ret = calloc(1, sizeof(**ret));
	if (!*ret)
		return -ENOMEM;
	(*ret)->op = op;
	return read_operands(text, *ret);
}

static int read_node(const char **text, struct node **ret)
{
	*text += strspn(*text, BLANKS);
	return **text ? read_node_as(text, *(*text)++, ret) : -EINVAL;
}

static int read_list(const char **text, struct node *node, char implied_op)
{
	struct node **tail = &node->child;
	int count;

	TRY(read_number(text, 0, LIST_MAX, &count));
	for (; count > 0; count--, tail = &(*tail)->next)
		TRY(implied_op ? read_node_as(text, implied_op, tail) : read_node(text, tail));
	return 0;
}

int program_parse(const char *text, struct node **ret)
{
	CLEANUP(program_freep) struct node *root = NULL;

	TRY(read_node(&text, &root));
	if (text[strspn(text, BLANKS)])
		return -EINVAL;
	*ret = TAKE(root);
	return 0;
}

void program_free(struct node *node)
{
	if (!node)
		return;
	program_free(node->child);
	program_free(node->next);
	free(node);
}
