#include "conversation.h"

int conversation_refuse(json_t **answer, enum outcome outcome, const char *format, ...)
{
	struct error error;
	va_list arguments;

	va_start(arguments, format);
	text_vformat(error.text, sizeof(error.text), format, arguments);
	va_end(arguments);
	*answer = rpc_error(NULL, (int)outcome, error.text, NULL);
	return *answer ? REFUSED : -ENOMEM;
}

int conversation_resume(const struct invocation *invocation, struct connection *connection,
			json_t **answer)
{
	struct error error;

	if (connection_open(connection, &invocation->target, invocation->timeout, &error) < 0)
		return conversation_refuse(answer, OUTCOME_UNREACHABLE, "%s", error.text);
	return 0;
}
