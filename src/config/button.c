/* The keys of [button] and [led], and the checks between them. */
#include "config/keys.h"
#include "config/loader.h"

#define ACTIONS WORDS("none", "snap", "commit", "flush", "toggle", "shutdown", "poweroff", "motion")

const struct key button_keys[] = {
	{ "button", "line", &value_optional_text, CONFIG(button.line.name), .max = GPIO_NAME_MAX },
	{ "button", "chip", &value_text, CONFIG(button.line.chip), .max = GPIO_NAME_MAX },
	{ "button", "active", &value_keyword, "low", CONFIG(button.line.active),
	  WORDS("low", "high") },
	{ "button", "bias", &value_keyword, "auto", CONFIG(button.bias),
	  WORDS("auto", "pull-up", "pull-down", "none") },
	{ "button", "debounce", &value_duration, "20ms", CONFIG(button.debounce),
	  .max = 5 * SECOND },
	{ "button", "press", &value_keyword, "snap", CONFIG(actions[GESTURE_PRESS]), ACTIONS },
	{ "button", "double", &value_keyword, "none", CONFIG(actions[GESTURE_DOUBLE]), ACTIONS },
	{ "button", "hold", &value_keyword, "none", CONFIG(actions[GESTURE_HOLD]), ACTIONS },
	{ "button", "double_time", &value_duration, "400ms", CONFIG(button.double_time), .min = 1,
	  .max = MINUTE },
	{ "button", "hold_time", &value_duration, "2s", CONFIG(button.hold_time), .min = 1,
	  .max = HOUR },
	{ "button", "cooldown", &value_pause, "none", CONFIG(button.cooldown), .max = DAY },
	{ 0 },
};

const struct key led_keys[] = {
	{ "led", "line", &value_optional_text, CONFIG(led.name), .max = GPIO_NAME_MAX },
	{ "led", "chip", &value_text, CONFIG(led.chip), .max = GPIO_NAME_MAX },
	{ "led", "active", &value_keyword, "high", CONFIG(led.active), WORDS("low", "high") },
	{ 0 },
};

static void check_gesture(struct loader *loader, enum gesture gesture, const msec_t *time,
			  const char *complaint)
{
	const struct config *config = loader->config;

	if (config->actions[gesture] == ACTION_NONE || *time > config->button.debounce)
		return;
	if (!loader_point_at(loader, time))
		loader_point_at(loader, &config->button.debounce);
	loader_mistake(loader, "%s longer than debounce", complaint);
}

void loader_check_button(struct loader *loader)
{
	const struct config *config = loader->config;

	check_gesture(loader, GESTURE_DOUBLE, &config->button.double_time,
		      "no double press could count; make double_time");
	check_gesture(loader, GESTURE_HOLD, &config->button.hold_time,
		      "every press would be a hold; make hold_time");
}
