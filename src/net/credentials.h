#pragma once

/* Each field may be NULL. */
struct credentials {
	char *user;
	char *password;
	char *token; /* sent as Bearer */
	char *ca_file;
};
