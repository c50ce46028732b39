#include "formats/trace/arguments.h"

#include "base/escape.h"
#include "base/memory.h"
#include "formats/json/json.h"
#include "formats/trace/json_scan.h"

static json_t *parse_value(const struct token *value, struct text *spare)
{
	json_t *parsed =
		value->is_string ? NULL : json_loadb(value->text, value->length, JSON_DECODE_ANY, NULL);
	if (parsed)
		return parsed;
	struct token plain = token_unescape(value, spare);
	AUTO_FREE char *text = string_copy_part(plain.text, plain.length);
	return json_text(text);
}

json_t *arguments_parse(const struct detail *detail)
{
	struct text spare = {0};
	struct token key;
	struct token value;
	if (detail->arguments_length == 0)
		return NULL;
	json_t *object = json_object();
	AUTO_FREE char *padded = scan_copy(detail->arguments, detail->arguments_length, '}');
	for (const char *at = padded; token_next_member(&at, &key, &value);) {
		key = token_unescape(&key, &spare);
		AUTO_FREE char *raw = string_copy_part(key.text, key.length);
		AUTO_FREE char *name = escape_utf8(raw);
		json_object_set_new(object, name, parse_value(&value, &spare));
	}
	text_finish(&spare);
	return object;
}
