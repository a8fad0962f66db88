/* For a build without libmosquitto, whose configuration refuses to switch MQTT on. */
#include "mqtt/mqtt.h"
#include "supervise/job.h"

const bool mqtt_is_built = false;

const struct job_type mqtt_job = { 0 };
