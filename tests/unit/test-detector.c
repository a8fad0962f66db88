/* The detector, on scenes that are drawn as a function of time. */
#include <math.h>

#include "support/detecting.h"
#include "support/random.h"

/* Backgrounds */

static void night(struct scene *scene, double time)
{
	(void)time;
	scene_ground(scene);
	scene_light(scene, 0.2);
}

static void light_steps(struct scene *scene, double time)
{
	static const double gains[] = { 1, 0.4, 1, 1.8, 0.1, 1.2 };

	scene_ground(scene);
	scene_light(scene, gains[(size_t)(time / 2) % ARRAY_SIZE(gains)]);
}

static void flicker(struct scene *scene, double time)
{
	scene_ground(scene);
	scene_light(scene, time < 3 ? 1 : 1 + 0.3 * sin(time * 11));
}

/* Mains light under a rolling shutter. */
static void rolling_bands(struct scene *scene, double time)
{
	scene_ground(scene);
	FOR_EACH_CELL (x, y)
		scene->shades[y][x] *= time < 3 ? 1 : 1 + 0.12 * sin(y / 4. + time * 7);
}

/* A lamp lights a part of the scene, with a sharp edge, and the exposure then settles. */
static void lamp(struct scene *scene, double time)
{
	scene_ground(scene);
	if (time < 3)
		return;
	FOR_EACH_CELL (x, y)
		scene->shades[y][x] *= x > 20 && x < 55 && y > 25 ? 2 : 1;
	scene_light(scene, 0.6 + 0.4 * exp(-2 * (time - 3)));
}

static void sun_comes_and_goes(struct scene *scene, double time)
{
	double sun = MAX(0, MIN(0.5 - 1.5 * cos(time / 2), 1));

	scene_ground(scene);
	FOR_EACH_CELL (x, y)
		scene->shades[y][x] *= (x / 13 + y / 17) % 3 == 0 ? 0.6 + 0.6 * sun : 0.6;
}

static void cloud_shadow(struct scene *scene, double time)
{
	scene_ground(scene);
	FOR_EACH_CELL (x, y)
		scene->shades[y][x] *= 0.75 + 0.25 * tanh((x + y / 2. - 12 * (time - 4)) / 8);
}

static void headlights(struct scene *scene, double time)
{
	scene_ground(scene);
	FOR_EACH_CELL (x, y)
		scene->shades[y][x] *= hypot(x - 20 * (time - 3), y - 35) < 14 ? 1 : 0.45;
}

/* A camera's own clock, whose last digit changes each second. */
static void clock_digit(struct scene *scene, double time)
{
	scene_ground(scene);
	for (int i = 0; i < 12; i++)
		scene_rectangle(scene, 20 + i % 3, 2 + i % 4, 1, 1,
				(i * 7 + (int)time * 5) % 3 * 120);
}

static void blinking_led(struct scene *scene, double time)
{
	scene_ground(scene);
	if (time >= 2 && fmod(time, 2) < 1)
		scene_rectangle(scene, 30, 30, 3, 3, 255);
}

static void shaking(struct scene *scene, double time)
{
	double gust = time < 3 ? 0 : 0.5;

	FOR_EACH_CELL (x, y)
		scene->shades[y][x] =
			scene_ground_at(x + gust * sin(time * 13), y + gust * cos(time * 17));
}

static void swaying(struct scene *scene, double time)
{
	scene_ground(scene);
	FOR_EACH_CELL (x, y)
		if (x >= 20 && x < 50 && y < 35)
			scene->shades[y][x] = scene_ground_at(
				x + (1 + 0.4 * sin(time)) * sin(time * 4 + y / 9.), y);
}

/* Thin cloud drifts across the sky, and a soft puff in it across places that have seen none. */
static void drifting_clouds(struct scene *scene, double time)
{
	scene_ground(scene);
	FOR_EACH_CELL (x, y)
		if (y < 35)
			scene->shades[y][x] =
				70 + scene_ground_at((x + 1.5 * time) / 2, y / 2.) / 2 +
				50 * exp(-pow(hypot(x - 80 + 3 * time - 15, y - 25) / 3, 2));
}

static const int rates[] = { 2, 5, 10 };

TEST(light_and_noise_are_no_movement)
{
	static const struct film films[] = {
		{ "light steps", light_steps, .noise = 1, .seconds = 13 },
		{ "flicker", flicker, .noise = 1, .seconds = 6 },
		{ "rolling bands", rolling_bands, .noise = 1, .seconds = 6 },
		{ "a lamp", lamp, .noise = 1, .seconds = 7 },
		{ "the sun", sun_comes_and_goes, .noise = 1, .seconds = 13 },
		{ "a cloud's shadow", cloud_shadow, .noise = 1, .seconds = 13 },
		{ "headlights", headlights, .noise = 1, .seconds = 9 },
		{ "a clock", clock_digit, .noise = 1, .seconds = 9 },
		{ "an LED", blinking_led, .noise = 1, .seconds = 8 },
		{ "shaking", shaking, .noise = 1, .seconds = 7 },
		{ "a noisy night", night, .noise = 4, .seconds = 10 },
		{ "a noisy wall", wall, .noise = 8, .seconds = 10 },
	};

	FOR_EACH_CASE (film, films)
		FOR_EACH_CASE (rate, rates) {
			struct film at_rate = *film;

			at_rate.rate = *rate;
			assert_quiet(watch(at_rate), 0, film->seconds);
		}
}

TEST(restless_places_are_learnt_in_seconds_and_a_walker_there_is_found)
{
	static const struct film films[] = {
		{ "swaying", swaying, { 0, 10, 8, 22, 15, 10, .appears = 15 }, 1, .seconds = 21 },
		{ "clouds",
		  drifting_clouds,
		  { 0, 10, 4, 4, 30, 10, .appears = 15 },
		  1,
		  .seconds = 21 },
	};

	FOR_EACH_CASE (film, films) {
		const struct outcome *outcome = watch(*film);

		assert_quiet(outcome, 3, 15);
		assert_share(outcome, 15.6, 21, true, 0.9);
	}
}

TEST(a_mover_is_found_at_once_and_forgotten_when_it_stops)
{
	static const struct film films[] = {
		{ "a walker", NULL, { 5, 20, 4, 10, 15, .speed = 6 }, .noise = 1 },
		{ "a small walker", NULL, { 5, 20, 2, 4, 15, .speed = 3 }, .noise = 1 },
		{ "a walker at night", night, { 5, 20, 4, 10, 60, .speed = 6 }, .noise = 2.5 },
		{ "a walker in flicker", flicker, { 5, 20, 4, 10, 10, .speed = 6 }, .noise = 1 },
		{ "a bright box", wall, { 5, 20, 12, 12, 230, .speed = 8 }, .noise = 0 },
		{ "a box in noise", wall, { 5, 20, 12, 12, 180, .speed = 8 }, .noise = 5 },
		{ "a faint box", wall, { 5, 20, 12, 12, 125, .speed = 8 }, .noise = 0.5 },
		{ "a huge box", wall, { 0, 0, 45, 60, 220, .speed = 6 }, .noise = 1 },
		{ "a near bird", NULL, { 2, 4, 52, 52, 25, .speed = 5 }, .noise = 1 },
	};

	FOR_EACH_CASE (film, films)
		FOR_EACH_CASE (rate, rates) {
			struct film timed = *film;

			timed.rate = *rate;
			timed.seconds = 9;
			timed.mover.appears = 2;
			timed.mover.stops = 6;
			const struct outcome *outcome = watch(timed);
			assert_quiet(outcome, 0, 2.3);
			assert_moving(outcome, 2.6, 6);
			assert_quiet(outcome, 6.5, 9);
		}
}

TEST(a_mover_that_is_there_from_the_first_frame_is_found_and_leaves_no_ghost)
{
	static const struct film films[] = {
		{ "a box", wall, { 30, 20, 10, 10, 230, .speed = 10 }, .seconds = 8 },
		{ "a walker", NULL, { 30, 20, 4, 10, 15, .speed = 10 }, 1, .seconds = 8 },
		{ "a fast box", wall, { -10, 0, 30, 60, 20, .speed = 20 }, .seconds = 8 },
		{ "a big box", wall, { 30, 10, 30, 40, 20, .speed = 10 }, 1, .seconds = 8 },
	};

	FOR_EACH_CASE (film, films) {
		const struct outcome *outcome = watch(*film);

		assert_moving(outcome, 0.6, 4.4);
		assert_quiet(outcome, 5.4, 8);
	}
}

TEST(slow_and_fast_movers_are_found)
{
	static const struct film slow[] = {
		{ "a slow walker",
		  NULL,
		  { 10, 20, 4, 10, 15, 0.7, .appears = 2 },
		  1,
		  .seconds = 25 },
		{ "a slow box",
		  wall,
		  { 10, 20, 12, 12, 220, 0.6, .appears = 2 },
		  1,
		  .seconds = 25 },
	};

	FOR_EACH_CASE (film, slow)
		assert_share(watch(*film), 3, 25, true, 0.8);
	assert_moving(watch((struct film){ "a bird in flight",
					   NULL,
					   { 0, 20, 4, 3, 10, 60, .appears = 2 },
					   1,
					   .seconds = 4 }),
		      2.4, 3.2);
}

TEST(a_mover_that_stays_in_one_place_is_not_learnt_as_restless)
{
	static const struct film films[] = {
		{ "a box", wall, { 20, 20, 12, 12, 230, 8, .turns = 3 }, 1, .seconds = 60 },
		{ "a bird", NULL, { 20, 10, 30, 35, 20, 5, 2, .turns = 1 }, 1, .seconds = 60 },
	};

	FOR_EACH_CASE (film, films)
		assert_share(watch(*film), 40, 60, true, 0.85);
}

TEST(an_insect_of_one_or_two_frames_is_not_reported)
{
	for (int frames = 1; frames <= 2; frames++)
		for (int speed = 0; speed <= 40; speed += 20) {
			struct film film = { "an insect",
					     .mover = { 20, 20, 7, 7, 250, speed, .appears = 2,
							.vanishes = 1.9 + frames / 5. },
					     .noise = 1, .seconds = 5 };

			assert_quiet(watch(film), 0, 5);
			film.settings =
				&(struct detector_settings){ .min_size = defaults.min_size };
			assert_moving(watch(film), 2, 2.2);
		}
}

static struct hopper {
	double side, hop, rest; /* in cells, cells and seconds */
} hopper;

/* It lands at 2 s, and keeps perfectly still between its hops. */
static void hopping(struct scene *scene, double time)
{
	double hops = floor((time - 2) / hopper.rest + 0.001);

	scene_ground(scene);
	if (hops >= 0)
		scene_rectangle(scene, 2 + hops * hopper.hop, 20, hopper.side, hopper.side, 10);
}

TEST(a_mover_that_hops_and_rests_is_found_at_its_first_hop)
{
	static const struct hopper hoppers[] = {
		{ 4, 12, 0.6 }, { 15, 35, 0.6 }, { 6, 20, 1 }, { 6, 20, 2 }, { 6, 8, 3 },
	};

	FOR_EACH_CASE (each, hoppers)
		for (int rate = 5; rate <= 10; rate += 5) {
			hopper = *each;
			const struct outcome *outcome = watch((struct film){
				"a hopper", hopping, .noise = 1, .seconds = 6, .rate = rate });

			assert_quiet(outcome, 0, 2 + each->rest);
			assert_moving(outcome, 2 + each->rest, 2.05 + each->rest);
		}
}

static void rain(struct scene *scene, double time)
{
	uint64_t seed = (uint64_t)(time * 1000);

	night(scene, time);
	for (int i = 0; time > 2 && i < 2; i++)
		scene_rectangle(scene, (double)random_below(&seed, SCENE_WIDTH),
				(double)random_below(&seed, SCENE_HEIGHT), 1, 5, 120);
}

TEST(specks_here_and_there_seldom_add_up_to_a_mover)
{
	assert_share(watch((struct film){ "specks", rain, .noise = 1, .seconds = 60 }), 0, 60,
		     false, 0.95);
}

static void rain_at_a_slow_camera(struct scene *scene, double time)
{
	uint64_t seed = (uint64_t)time;

	night(scene, time);
	for (int i = 0; time > 2 && i < 6; i++)
		scene_rectangle(scene, (double)random_below(&seed, SCENE_WIDTH),
				(double)random_below(&seed, SCENE_HEIGHT), 1, 5, 120);
}

TEST(many_specks_that_rest_are_no_hops)
{
	assert_share(watch((struct film){ "specks", rain_at_a_slow_camera, .seconds = 30 }), 0, 30,
		     false, 0.98);
}

TEST(min_duration_is_the_time_before_a_movement_is_reported)
{
	struct detector_settings settings = { defaults.min_size, .min_duration = 3000 };

	FOR_EACH_CASE (rate, rates) {
		struct film film = { .mover = { 5, 20, 4, 10, 15, 6, .appears = 2,
						.vanishes = 4.6 },
				     .seconds = 9,
				     .rate = *rate,
				     .settings = &settings };

		assert_quiet(watch(film), 0, 9);
		film.mover.vanishes = 0;
		const struct outcome *outcome = watch(film);
		assert_quiet(outcome, 0, 5);
		assert_moving(outcome, 5, 9);
	}
}

TEST(min_size_is_a_share_of_the_picture)
{
	/* It is 2% of the picture. */
	struct film film = { .draw = wall, { 5, 20, 8, 12, 220, 10, .appears = 2 }, .seconds = 7 };

	film.settings = &(struct detector_settings){ .min_size = 0.017 };
	assert_moving(watch(film), 2, 7);
	film.settings = &(struct detector_settings){ .min_size = 0.024 };
	assert_quiet(watch(film), 0, 7);

	/* Of a crop to a half, it is 4%. */
	film.edits = &(struct edit_settings){ .crop = region_of("0,25% 100%x50%") };
	assert_float_equal(sighting_at(watch(film), 4)->size, 0.04, 0.001);
}

TEST(the_best_score_is_for_a_large_and_whole_subject)
{
	struct film film = { .mover = { -20, 20, 20, 20, 15, 10, .appears = 1 }, .seconds = 12 };
	const struct outcome *outcome = watch(film);
	unsigned entering = sighting_at(outcome, 2.8)->score;
	unsigned whole = sighting_at(outcome, 6)->score;
	unsigned leaving = sighting_at(outcome, 9.2)->score;

	assert_in_range(whole, 1, 1000000);
	assert_in_range(entering, 1, whole * 2 / 3);
	assert_in_range(leaving, 1, whole * 2 / 3);
	film.mover.height = 8;
	assert_in_range(sighting_at(watch(film), 6)->score, 1, whole * 4 / 5);
}

TEST(any_shape_of_frame_and_any_times_are_taken)
{
	static const struct resolution sizes[] = {
		{ 1, 1 }, { 3, 2 }, { 80, 1 }, { 1, 60 }, { 9, 9 }
	};
	static const msec_t times[] = { 0, 0, 1, 200, 100, 300, 86400000, 86400200 };
	static struct scene scene;
	CLEANUP(detector_freep) struct detector *detector = NULL;
	struct sighting sighting;
	struct error error;
	uint64_t seed = 1;

	assert_ok(detector_new(&(struct detector_settings){ 0 }, &(struct edit_settings){ 0 },
			       &detector));
	FOR_EACH_CASE (size, sizes)
		FOR_EACH_CASE (time, times) {
			scene_fill(&scene, 100);
			scene_noise(&scene, 100, &seed);
			struct luma *luma = scene_luma(&scene);
			luma->count = *size;
			luma->picture = (struct resolution){ size->width * SCENE_CELL - 3,
							     size->height * SCENE_CELL - 3 };
			assert_ok(detector_look(detector, luma, *time, &sighting, &error));
			assert_true(sighting.size >= 0 && sighting.size <= 1);
			assert_true(sighting.box.right <= luma->picture.width);
		}
}

TEST(a_rebase_or_another_size_begins_anew)
{
	static struct scene scene;
	CLEANUP(detector_freep) struct detector *detector = NULL;
	struct sighting sighting;
	struct error error;

	assert_ok(detector_new(&(struct detector_settings){ .min_size = defaults.min_size },
			       &(struct edit_settings){ 0 }, &detector));
	detector_rebase(detector);
	for (int i = 0; i < 9; i++) {
		scene_ground(&scene);
		scene_rectangle(&scene, 8 * i, 20, 6, 6, 250);
		struct luma *luma = scene_luma(&scene);
		if (i == 3)
			detector_rebase(detector);
		if (i >= 6) {
			luma->count.height /= 2;
			luma->picture.height /= 2;
		}
		assert_ok(detector_look(detector, luma, (msec_t)i * 200, &sighting, &error));
		assert_int_equal(sighting.is_moving, i % 3 != 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(light_and_noise_are_no_movement),
		cmocka_unit_test(restless_places_are_learnt_in_seconds_and_a_walker_there_is_found),
		cmocka_unit_test(a_mover_is_found_at_once_and_forgotten_when_it_stops),
		cmocka_unit_test(
			a_mover_that_is_there_from_the_first_frame_is_found_and_leaves_no_ghost),
		cmocka_unit_test(slow_and_fast_movers_are_found),
		cmocka_unit_test(a_mover_that_stays_in_one_place_is_not_learnt_as_restless),
		cmocka_unit_test(a_mover_that_hops_and_rests_is_found_at_its_first_hop),
		cmocka_unit_test(an_insect_of_one_or_two_frames_is_not_reported),
		cmocka_unit_test(min_duration_is_the_time_before_a_movement_is_reported),
		cmocka_unit_test(min_size_is_a_share_of_the_picture),
		cmocka_unit_test(the_best_score_is_for_a_large_and_whole_subject),
		cmocka_unit_test(a_rebase_or_another_size_begins_anew),
		cmocka_unit_test(specks_here_and_there_seldom_add_up_to_a_mover),
		cmocka_unit_test(many_specks_that_rest_are_no_hops),
		cmocka_unit_test(any_shape_of_frame_and_any_times_are_taken),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
