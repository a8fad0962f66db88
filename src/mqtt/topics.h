/* What one camera is called on the broker. */
#pragma once

#include "mqtt/mqtt.h"
#include "store/picture.h"

#define CAMERA_ID_SIZE (CAMERA_NAME_MAX + sizeof("camd__01234567"))
#define TOPIC_SIZE (MQTT_TOPIC_MAX + CAMERA_ID_SIZE + 64)

struct topics {
	char device[CAMERA_ID_SIZE]; /* for the broker and Home Assistant: camd_roof */
	char availability[TOPIC_SIZE];
	char state[TOPIC_SIZE];
	char image[TOPIC_SIZE];
	char snap[TOPIC_SIZE];
	char snapshots[TOPIC_SIZE];
	char birth[TOPIC_SIZE]; /* Home Assistant's; empty without discovery */
};

void topics_init(struct topics *topics, const struct mqtt_handles *handles);
