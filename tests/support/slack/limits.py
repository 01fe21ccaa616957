"""Block Kit's limits. The SDK sends dict blocks unchecked, so only this stands in their way."""

MESSAGE_BLOCKS = 50
MODAL_BLOCKS = 100
MESSAGE_TEXT = 4000
ALL_BLOCKS_TEXT = 13_000

_MOST_OPTIONS = {
    "static_select": 100,
    "multi_static_select": 100,
    "radio_buttons": 10,
    "checkboxes": 10,
    "overflow": 5,
}
_TYPED_INPUTS = {"plain_text_input", "email_text_input", "url_text_input", "number_input"}
_PICKERS = {"users_select", "multi_users_select", "datepicker", *_MOST_OPTIONS}


class Refusal(AssertionError):
    """Slack's `ok: false`. It is an AssertionError so that a bare check fails a test."""

    def __init__(self, code, detail="", **fields):
        super().__init__(f"{code}: {detail}" if detail else code)
        self.code = code
        self.detail = detail
        self.fields = fields


def check_blocks(blocks, *, modal=False):
    """Raise Refusal, naming the limit broken, unless Slack would accept these blocks."""
    _sized(blocks, "blocks", 0, MODAL_BLOCKS if modal else MESSAGE_BLOCKS, list)
    for index, block in enumerate(blocks):
        where = f"blocks/{index}"
        _require(isinstance(block, dict), f"{where} must be an object")
        _require(block.get("type") in _BLOCK_CHECKS, f"{where} has an unknown type")
        if "block_id" in block:
            _sized(block["block_id"], f"{where}/block_id", 1, 255)
        _BLOCK_CHECKS[block["type"]](block, where)
    _unique([block["block_id"] for block in blocks if "block_id" in block], "block_id")
    _require(sum(block["type"] == "table" for block in blocks) <= 1, "only one table is allowed")
    markdown = sum(len(block["text"]) for block in blocks if block["type"] == "markdown")
    _require(markdown <= 12_000, "markdown blocks hold over 12000 characters")
    if not modal and _text_length(blocks) > ALL_BLOCKS_TEXT:
        raise Refusal("msg_blocks_too_long", f"over {ALL_BLOCKS_TEXT} characters in all")


def check_view(view):
    """Raise Refusal unless Slack would open this modal."""
    try:
        _require(isinstance(view, dict) and view.get("type") == "modal", "view must be a modal")
        _text(view.get("title"), "title", 24, plain=True)
        for button in ("submit", "close"):
            if button in view:
                _text(view[button], button, 24, plain=True)
        _sized(view.get("private_metadata", ""), "private_metadata", 0, 3000)
        _sized(view.get("callback_id", ""), "callback_id", 0, 255)
        check_blocks(view.get("blocks"), modal=True)
        has_inputs = any(block["type"] == "input" for block in view["blocks"])
        _require("submit" in view or not has_inputs, "a modal with inputs needs submit")
    except Refusal as refusal:
        raise Refusal("invalid_arguments", refusal.detail) from None


def objects_in(value):
    """Every dict in a tree of blocks, at any depth."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from objects_in(item)


def _require(condition, detail):
    if not condition:
        raise Refusal("invalid_blocks", detail)


def _sized(value, where, least, most, kind=str):
    _require(isinstance(value, kind), f"{where} must be a {kind.__name__}")
    _require(least <= len(value) <= most, f"{where} has length {len(value)}, not {least}-{most}")


def _unique(values, name):
    _require(len(set(values)) == len(values), f"{name} is repeated in {values}")


def _text_length(value):
    texts = (item.get("text") for item in objects_in(value))
    return sum(len(text) for text in texts if isinstance(text, str))


def _text(text, where, most, *, plain=False):
    kinds = ("plain_text",) if plain else ("plain_text", "mrkdwn")
    _require(isinstance(text, dict) and text.get("type") in kinds, f"{where} must be of {kinds}")
    _sized(text.get("text"), f"{where}/text", 1, most)
    option = "emoji" if text["type"] == "plain_text" else "verbatim"
    extra = set(text) - {"type", "text", option}
    _require(not extra, f"{where} cannot have {sorted(extra)}")


def _section(block, where):
    _require("text" in block or "fields" in block, f"{where} needs text or fields")
    if "text" in block:
        _text(block["text"], f"{where}/text", 3000)
    if "fields" in block:
        _sized(block["fields"], f"{where}/fields", 1, 10, list)
        for field in block["fields"]:
            _text(field, f"{where}/fields", 2000)
    if "accessory" in block:
        _element(block["accessory"], f"{where}/accessory", {"button", "image", *_PICKERS})


def _context(block, where):
    _sized(block.get("elements"), f"{where}/elements", 1, 10, list)
    for element in block["elements"]:
        if isinstance(element, dict) and element.get("type") == "image":
            _image(element, f"{where}/elements")
        else:
            _text(element, f"{where}/elements", 3000)


def _actions(block, where):
    _sized(block.get("elements"), f"{where}/elements", 1, 25, list)
    for element in block["elements"]:
        _element(element, f"{where}/elements", {"button", *_PICKERS})
    _unique([each["action_id"] for each in block["elements"] if "action_id" in each], "action_id")


def _input(block, where):
    _text(block.get("label"), f"{where}/label", 2000, plain=True)
    if "hint" in block:
        _text(block["hint"], f"{where}/hint", 2000, plain=True)
    _element(block.get("element"), f"{where}/element", _TYPED_INPUTS | _PICKERS)


def _image(image, where):
    _sized(image.get("alt_text"), f"{where}/alt_text", 1, 2000)
    one_source = ("image_url" in image) != ("slack_file" in image)
    _require(one_source, f"{where} needs either image_url or slack_file")
    if "slack_file" in image:
        _require(set(image["slack_file"]) in ({"id"}, {"url"}), f"{where} needs either id or url")
    else:
        _sized(image["image_url"], f"{where}/image_url", 1, 3000)
    if "title" in image:
        _text(image["title"], f"{where}/title", 2000, plain=True)


def _table(block, where):
    _sized(block.get("rows"), f"{where}/rows", 1, 100, list)
    for row in block["rows"]:
        _sized(row, f"{where}/rows/cells", 1, 20, list)
    _require(_text_length(block) <= 10_000, f"{where} holds over 10000 characters")


def _data_visualization(block, where):
    _sized(block.get("title"), f"{where}/title", 1, 50)
    chart = block.get("chart") or {}
    _require(chart.get("type") in ("line", "bar", "area", "pie"), f"{where} has an unknown chart")
    if chart["type"] != "pie":
        _sized(chart.get("series"), f"{where}/series", 1, 12, list)
        for series in chart["series"]:
            _sized(series.get("data"), f"{where}/series/data", 1, 20, list)
        _require(len({len(each["data"]) for each in chart["series"]}) == 1, f"{where} has a gap")
    for point in (item for item in objects_in(chart) if "label" in item):
        _sized(point["label"], f"{where}/label", 1, 20)
        _require(isinstance(point.get("value"), int | float), f"{where} has a gap")


def _element(element, where, allowed):
    kind = element.get("type") if isinstance(element, dict) else None
    _require(kind in allowed, f"{where} cannot be a {kind}")
    if "action_id" in element:
        _sized(element["action_id"], f"{where}/action_id", 1, 255)
    if "placeholder" in element:
        _text(element["placeholder"], f"{where}/placeholder", 150, plain=True)
    if kind == "button":
        _button(element, where)
    elif kind == "image":
        _image(element, where)
    elif kind in _MOST_OPTIONS:
        _options(element, where)
    elif kind == "plain_text_input":
        longest = element.get("max_length", 3000)
        _require(1 <= longest <= 3000, f"{where}/max_length must be 1-3000")
        _sized(element.get("initial_value", ""), f"{where}/initial_value", 0, longest)
    elif kind == "number_input":
        _require("is_decimal_allowed" in element, f"{where} needs is_decimal_allowed")
        for name in ("initial_value", "min_value", "max_value"):
            _require(isinstance(element.get(name, ""), str), f"{where}/{name} must be a str")


def _button(button, where):
    _text(button.get("text"), f"{where}/text", 75, plain=True)
    for name, most in (("value", 2000), ("url", 3000)):
        if name in button:
            _sized(button[name], f"{where}/{name}", 1, most)
    _require(button.get("style", "primary") in ("primary", "danger"), f"{where} has a bad style")


def _options(element, where):
    options = element.get("options")
    _sized(options, f"{where}/options", 1, _MOST_OPTIONS[element["type"]], list)
    plain = element["type"] not in ("radio_buttons", "checkboxes")
    for option in options:
        _text(option.get("text"), f"{where}/options/text", 75, plain=plain)
        _sized(option.get("value"), f"{where}/options/value", 1, 150)
    initial = [element["initial_option"]] if "initial_option" in element else []
    for option in initial + element.get("initial_options", []):
        _require(option in options, f"{where} starts on an option that it does not offer")


_BLOCK_CHECKS = {
    "actions": _actions,
    "context": _context,
    "data_visualization": _data_visualization,
    "divider": lambda block, where: None,
    "header": lambda block, where: _text(block.get("text"), f"{where}/text", 150, plain=True),
    "image": _image,
    "input": _input,
    "markdown": lambda block, where: _sized(block.get("text"), f"{where}/text", 1, 12_000),
    "rich_text": lambda block, where: _require(block.get("elements"), f"{where} is empty"),
    "section": _section,
    "table": _table,
}
