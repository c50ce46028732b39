/* What people type, and what is written for them. */
#include "base/escape.h"
#include "base/redact.h"
#include "base/units.h"
#include "base/words.h"
#include "unit.h"

static char *split_with_bars(const char *line)
{
	struct strings words = {0};
	struct error error;
	char *joined = words_split(line, &words, &error) ? strings_join(&words, "|") : string_copy("refused");
	strings_finish(&words);
	return joined;
}

TEST(lines_split_as_in_a_shell)
{
	assert_owned_equal(split_with_bars("  a  'b c' \"d\\\"e\" f\\ g '' "), "a|b c|d\"e|f g|");
	assert_owned_equal(split_with_bars("a '>' \"x;y\""), "a|>|x;y");
	assert_owned_equal(split_with_bars("a 'open"), "refused");
	assert_owned_equal(split_with_bars("a | b"), "refused");
	assert_owned_equal(split_with_bars("a >log"), "refused");
}

TEST(joined_words_split_back)
{
	struct strings words = {(char *[]){"a b", "it's", "", "$x", "&&", NULL}, 5};
	AUTO_FREE char *line = words_join(&words);
	assert_owned_equal(split_with_bars(line), "a b|it's||$x|&&");
}

TEST(durations_and_percentages_need_their_units)
{
	static const char *const bad[] = {"", "5", "s", "-1s", "1x", "nans", "infs", "1e99s", "5s!"};
	struct error error;
	int64_t ns = 0;
	double fraction = 0;
	assert_true(parse_duration("1m30s", &ns, &error) && ns == 90 * SECOND_NS);
	assert_true(parse_duration("0.5ms", &ns, &error) && ns == 500000);
	for (size_t i = 0; i < ARRAY_LENGTH(bad); i++)
		assert_false(parse_duration(bad[i], &ns, &error));
	assert_true(parse_percent("2.5%", &fraction, &error));
	assert_near(fraction, 0.025);
	assert_false(parse_percent("2", &fraction, &error));
	assert_false(parse_percent("-2%", &fraction, &error));
}

TEST(figures_round_into_the_next_unit)
{
	assert_string_equal(format_duration(999.9e3).text, "1.00 ms");
	assert_string_equal(format_duration(16.667e6).text, "16.7 ms");
	assert_string_equal(format_signed_percent(0.1214).text, "+12.1%");
	assert_string_equal(format_count(1, "pair").text, "1 pair");
}

TEST(secrets_go_and_the_rest_stays)
{
	static const char *const cases[][2] = {
		{"API_TOKEN=abc game", "API_TOKEN=REDACTED game"},
		{"game --password hunter2 --fast", "game --password REDACTED --fast"},
		{"game --apiKey='a b' x", "game --apiKey=REDACTED x"},
		{"https://me:pw@host/a?auth=x&b=1", "https://REDACTED@host/a?auth=REDACTED&b=1"},
		{"AWS_SECRET_ACCESS_KEY=x DB_CREDENTIALS=y",
	         "AWS_SECRET_ACCESS_KEY=REDACTED DB_CREDENTIALS=REDACTED"},
		{"-H 'Authorization: Bearer abc'", "-H 'Authorization: REDACTED'"},
		{"https://me:p/w@host/x http://host:80/a@b", "https://REDACTED@host/x http://host:80/a@b"},
		{"{\"token\" : \"x\", \"a\": 1}", "{\"token\" : REDACTED, \"a\": 1}"},
		{"password = x; TOKEN=y; token[0]=z",
	         "password = REDACTED; TOKEN=REDACTED; token[0]=REDACTED"},
		{"curl -u me:pw me:pw@host", "curl -u me:REDACTED me:REDACTED@host"},
		{"--no-auth level --monkey 3 -b build:nframes=9",
	         "--no-auth level --monkey 3 -b build:nframes=9"},
		{"pass=x7 --metric 'pass=depth 8x8 #1/gpu_per_frame_ns' skip-pass=x8",
	         "pass=REDACTED --metric 'pass=depth 8x8 #1/gpu_per_frame_ns' skip-pass=x8"},
		{"RENDER_PASS=3 --keyframe 7 --author x", "RENDER_PASS=3 --keyframe 7 --author x"},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
		assert_owned_equal(redact_text(cases[i][0]), cases[i][1]);
}

TEST(text_stays_text)
{
	AUTO_FREE char *markdown = escape_markdown("a|b <img> [x](y) *z*\nnext");
	AUTO_FREE char *terminal = escape_terminal("\033[2Jx\r");
	AUTO_FREE char *file_name = escape_file_name("../..");
	assert_true(strstr(markdown, "a\\|b") && !strstr(markdown, " <img") && !strstr(markdown, " [x]") &&
	            !strstr(markdown, " *z") && !strchr(markdown, '\n'));
	assert_null(strpbrk(terminal, "\033\r"));
	assert_true(!strchr(file_name, '/') && file_name[0] != '.');
	assert_owned_equal(escape_utf8("a\xff\xc3\xa9"), "a\xef\xbf\xbd\xc3\xa9");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lines_split_as_in_a_shell),
		cmocka_unit_test(joined_words_split_back),
		cmocka_unit_test(durations_and_percentages_need_their_units),
		cmocka_unit_test(figures_round_into_the_next_unit),
		cmocka_unit_test(secrets_go_and_the_rest_stays),
		cmocka_unit_test(text_stays_text),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
