/* What the rest of camd, and of the board, wants to stay awake for. */
#pragma once

#include "jobs/power.h"

/* From memory. The texts are lent until the caller next waits. */
struct demands power_demands(const struct power *power);

/* Whether a heartbeat is due, and none has got through since the start. */
bool power_owes_heartbeat(const struct power *power);

/* Whether nothing could switch the board on again. */
bool power_lacks_alarm(const struct power *power);
