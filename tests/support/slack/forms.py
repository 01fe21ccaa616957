"""Filling in a modal, refusing whatever Slack's own client would not let a person submit."""

from datetime import date


def state_values(slack, view, answers):
    """`state.values` for these answers by block id. An input left alone keeps its initial value."""
    inputs = {block["block_id"]: block for block in view["blocks"] if block["type"] == "input"}
    unknown = set(answers) - set(inputs)
    _require(not unknown, f"the form has no input {sorted(unknown)}, only {sorted(inputs)}")
    values = {}
    for block_id, block in inputs.items():
        element = block["element"]
        answer = answers.get(block_id, _initial(element))
        if answer in (None, "", []):
            _require(block.get("optional"), f"{block_id} is required")
            answer = None
        state = {"type": element["type"], **_state(slack, element, answer)}
        values[block_id] = {element.get("action_id", "auto"): state}
    return values


def _require(condition, problem):
    if not condition:
        raise AssertionError(problem)


def _initial(element):
    if "initial_option" in element:
        return element["initial_option"]["value"]
    if "initial_options" in element:
        return [option["value"] for option in element["initial_options"]]
    return next((value for name, value in element.items() if name.startswith("initial_")), None)


def _state(slack, element, answer):
    match element["type"]:
        case "static_select" | "radio_buttons":
            return {"selected_option": None if answer is None else _option(element, answer)}
        case "multi_static_select" | "checkboxes":
            return {"selected_options": [_option(element, each) for each in answer or []]}
        case "users_select":
            return {"selected_user": answer and _member(slack, answer)}
        case "multi_users_select":
            return {"selected_users": [_member(slack, each) for each in answer or []]}
        case "datepicker":
            return {"selected_date": answer and date.fromisoformat(str(answer)).isoformat()}
        case "number_input":
            return {"value": None if answer is None else _number(element, str(answer))}
        case _:
            return {"value": None if answer is None else _typed(element, str(answer))}


def _option(element, value):
    offered = {option["value"]: option for option in element["options"]}
    _require(str(value) in offered, f"{value!r} is not one of {sorted(offered)}")
    return offered[str(value)]


def _member(slack, person):
    return person if person in slack.members else slack.member_id(person)


def _number(element, text):
    _require(element["is_decimal_allowed"] or "." not in text, f"{text} is not a whole number")
    least, most = float(element.get("min_value", "-inf")), float(element.get("max_value", "inf"))
    _require(least <= float(text) <= most, f"{text} is outside {least:g} to {most:g}")
    return text


def _typed(element, text):
    least, most = element.get("min_length", 0), element.get("max_length", 3000)
    _require(len(text) >= least, f"{len(text)} characters is under min_length {least}")
    _require(len(text) <= most, f"{len(text)} characters is over max_length {most}")
    return text
