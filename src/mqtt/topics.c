#include "mqtt/topics.h"

#include <inttypes.h>

#include "base/text.h"

/* Names such as "North roof" and "North-roof" are spelt alike in files, but must differ on the
 * broker. */
static void identify(char *id, size_t size, const struct mqtt_handles *handles)
{
	struct picture sample = { 0 };

	picture_name(&sample, handles->ascii_name);
	text_copy(id, size, sample.camera);
	if (!text_equal(id, handles->camera_name))
		text_append(id, size, "_%08" PRIx32, text_checksum(handles->camera_name));
}

void topics_init(struct topics *topics, const struct mqtt_handles *handles)
{
	const struct mqtt_settings *mqtt = handles->settings;
	const char *mark = strstr(mqtt->topic, MQTT_CAMERA);
	char id[CAMERA_ID_SIZE];
	char base[TOPIC_SIZE];

	identify(id, sizeof(id), handles);
	if (mark)
		text_format(base, sizeof(base), "%.*s%s%s", (int)(mark - mqtt->topic), mqtt->topic,
			    id, mark + strlen(MQTT_CAMERA));
	else
		text_copy(base, sizeof(base), mqtt->topic);

	*topics = (struct topics){ 0 };
	text_format(topics->device, sizeof(topics->device), "camd_%s", id);
	text_format(topics->availability, TOPIC_SIZE, "%s/availability", base);
	text_format(topics->state, TOPIC_SIZE, "%s/state", base);
	text_format(topics->image, TOPIC_SIZE, "%s/image", base);
	text_format(topics->snap, TOPIC_SIZE, "%s/snap", base);
	text_format(topics->snapshots, TOPIC_SIZE, "%s/snapshots/set", base);
	if (mqtt->discovery)
		text_format(topics->birth, TOPIC_SIZE, "%s/status", mqtt->discovery);
}
