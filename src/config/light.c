/* The keys of [light], and the checks between them. */
#include "config/keys.h"
#include "config/loader.h"
#include "gpio/lookup.h"

#define LIGHT(member) CONFIG(light.member)

const struct key light_keys[] = {
	{ "light", "line", &value_optional_text, LIGHT(line.name), .max = GPIO_NAME_MAX },
	{ "light", "chip", &value_text, LIGHT(line.chip), .max = GPIO_NAME_MAX },
	{ "light", "active", &value_keyword, "high", LIGHT(line.active), WORDS("low", "high") },
	{ "light", "on", &value_command, LIGHT(on), .max = COMMAND_MAX },
	{ "light", "off", &value_command, LIGHT(off), .max = COMMAND_MAX },
	{ "light", "timeout", &value_duration, "5s", LIGHT(timeout), .min = 1, .max = MINUTE },
	{ "light", "lead", &value_duration, "1s", LIGHT(lead), .max = MINUTE },
	{ "light", "enabled", &value_switch, "yes", LIGHT(is_enabled) },
	{ 0 },
};

static void check_shared(struct loader *loader, const char *section,
			 const struct line_settings *other)
{
	const struct line_settings *line = &loader->config->light.line;

	if (other->name &&
	    line_is_same(line->chip ?: "", line->name, other->chip ?: "", other->name))
		loader_mistake(loader,
			       "line: [%s] has that line too; give the light one of its own",
			       section);
}

void loader_check_light(struct loader *loader)
{
	const struct config *config = loader->config;
	const struct light_settings *light = &config->light;
	bool names_line = loader_point_at(loader, &light->line.name);

	if (light->line.name && (light->on || light->off)) {
		loader_mistake(loader, "[light] has both a line and commands; keep either line, or "
				       "on and off");
	} else if (light->line.name) {
		check_shared(loader, "button", &config->button.line);
		check_shared(loader, "led", &config->led);
	} else if (!light->on != !light->off) {
		loader_point_at(loader, light->on ? &light->on : &light->off);
		loader_mistake(loader, "[light] needs both commands; add %s = ...",
			       light->on ? "off" : "on");
	} else if (!light->on && !names_line && loader_point_at(loader, &light->line.chip) &&
		   light->line.chip) {
		loader_warning(loader, "chip in [light] is used only with a line; add line = ...");
	} else if (!light->on && !names_line && light->is_enabled &&
		   loader_point_at(loader, &light->is_enabled)) {
		loader_warning(
			loader,
			"the light is enabled, but nothing switches it; add line = ..., or on and off");
	}
}
