/* For camd --print-config: each key with its value, and where that came from. */
#pragma once

#include "config/config.h"

/* The output is a configuration file. Secrets are left out. */
void config_print(const struct config *config, FILE *output);
