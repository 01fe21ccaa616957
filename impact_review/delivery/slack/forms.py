"""Slack's buttons, and a form drawn as a modal."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Self

from impact_review.delivery.slack.blocks import Block, plain
from impact_review.review import events
from impact_review.review.requests.forms import Answers, Form, FormField, MistakesError
from impact_review.review.rules.menus import under_a_message
from impact_review.review.state import Review
from impact_review.text.fields import Model

UNFOLD, MORE = "unfold", "more"

_LONGEST_ANSWER = 3000
_MOST_OPTIONS = 100
# A modal holds 100 blocks, and a preview needs some.
_CROWDED = 80
_LONGEST_OPTION_VALUE = 150
# A menu takes no typing, so a question with suggestions has both a menu and a line.
_MENU, _NOT_LISTED = "_menu", "(none of these)"


class ButtonValue(Model):
    """Travels in a button, and then in its form."""

    # Empty in the form for a new review.
    review: str = ""
    # The sequence number of the brief that was shown or, before there is one, of the pin.
    brief: int = 0
    channel: str = ""
    thread: str | None = None
    # The fingerprint of the preview that the form shows.
    shown: str = ""
    # It tells one showing of the form from the next, which Slack gives the same id.
    showing: str = ""

    @classmethod
    def of(cls, review: Review, shown: events.Event | None = None) -> Self:
        read = shown if isinstance(shown, events.Briefed) else review.current_brief or review.pin
        return cls(review=review.id, brief=read.sequence)


def buttons(review: Review, shown: events.Event) -> list[Block]:
    """None is highlighted, since that would recommend it."""
    labels = {action: form.label for action, form in under_a_message(review, shown).items()}
    if labels or isinstance(shown, events.Pinned | events.Decided | events.Cancelled):
        labels[MORE] = "More…"
    return buttons_for(labels, ButtonValue.of(review, shown))


def buttons_for(labels: Mapping[str, str], value: ButtonValue) -> list[Block]:
    carried = value.model_dump_json(exclude_defaults=True)
    return [
        {"type": "button", "action_id": action, "text": plain(label, 75), "value": carried}
        for action, label in labels.items()
    ]


def modal(
    action: str, title: str, blocks: Sequence[Block], submit: str | None, carried: str
) -> Block:
    return {
        "type": "modal",
        "callback_id": action,
        "private_metadata": carried,
        "title": plain(title, 24),
        "close": plain("Cancel" if submit else "Close", 24),
        "blocks": list(blocks),
    } | ({"submit": plain(submit, 24)} if submit else {})


def paragraph(text: str) -> Block:
    return {"type": "section", "text": plain(text, 3000)}


def inputs(questions: Sequence[FormField]) -> list[Block]:
    return [
        {
            "type": "input",
            "block_id": each.name,
            "label": plain(each.label, 2000),
            "optional": each.optional,
            "element": _element(each) | {"action_id": each.name},
        }
        | ({"hint": plain(each.hint, 2000)} if each.hint else {})
        for question in questions
        for each in _with_its_menu(question)
    ]


def _with_its_menu(question: FormField) -> Iterator[FormField]:
    fitting = [each for each in question.suggestions if len(each) <= _LONGEST_OPTION_VALUE]
    if not fitting:
        yield question
        return
    options = {each: each for each in (*fitting[: _MOST_OPTIONS - 1], _NOT_LISTED)}
    yield FormField(question.name + _MENU, question.label, "choice", True, options=options)
    yield replace(question, label="Or type a name that is not listed", optional=True)


def drawn(form: Form, answers: Answers, opened: Collection[str]) -> list[Block]:
    """Each fold is a button, until it is opened."""
    blocks: list[Block] = []
    for at, (fold, questions) in enumerate(form.parts):
        # Slack cannot show a longer answer, which then stays as it is.
        fitting = [it for it in questions if len(answers.get(it.name, "")) <= _LONGEST_ANSWER]
        asked = [holding(each, answers) for each in inputs(fitting)]
        left_out = (it.label for it in questions if it not in fitting)
        asked += [paragraph(f"{it}\nThis is too long to edit in Slack.") for it in left_out]
        if not fold:
            blocks += asked
        elif fold in opened:
            blocks += [{"type": "header", "text": plain(fold, 150)}, *asked, {"type": "divider"}]
        else:
            button = {"type": "button", "action_id": UNFOLD, "text": plain(fold, 75), "value": fold}
            blocks.append({"type": "actions", "block_id": f"fold-{at}", "elements": [button]})
    if len(blocks) > _CROWDED:
        return [each for each in blocks if each["type"] not in ("header", "divider")]
    return blocks


def label_in(blocks: Sequence[Block], name: str) -> str:
    """Of a question, or empty if the modal does not ask it."""
    labels = {each["block_id"]: each["label"]["text"] for each in blocks if "label" in each}
    return str(labels.get(name + _MENU) or labels.get(name, ""))


def with_choices(answers: Answers) -> Answers:
    """What was chosen from a question's menu stands for what would have been typed."""
    merged = {name: it for name, it in answers.items() if not name.endswith(_MENU)}
    for menu in answers.keys() - merged.keys():
        name, chosen = menu.removesuffix(_MENU), answers[menu]
        if chosen != _NOT_LISTED and merged.setdefault(name, chosen) != chosen:
            fix = f"Clear what is typed, or choose {_NOT_LISTED}."
            raise MistakesError({name: f"One name is chosen, and another is typed. {fix}"})
    return merged


def answers_in(view: Block) -> dict[str, str]:
    """Of every question that the modal shows, with the blank ones."""

    def answer(state: Block) -> str:
        chosen = state.get("selected_options") or [state.get("selected_option")]
        values = ", ".join(each["value"] for each in chosen if each)
        return str(state.get("value") or state.get("selected_user") or values)

    return {name: answer(block[name]) for name, block in view["state"]["values"].items()}


def holding(block: Block, answers: Answers) -> Block:
    """An input that starts with its answer, for a form that is shown again."""
    if block["type"] != "input":
        return block
    element = {key: it for key, it in block["element"].items() if not key.startswith("initial_")}
    answer = answers.get(block["block_id"], "")
    values = answer.split(", ") if element["type"] == "multi_static_select" else [answer]
    chosen = [each for each in element.get("options", ()) if each["value"] in values]
    key, initial = {
        "static_select": ("initial_option", next(iter(chosen), None)),
        "multi_static_select": ("initial_options", chosen),
        "users_select": ("initial_user", answer),
    }.get(element["type"], ("initial_value", answer))
    return block | {"element": element | ({key: initial} if initial else {})}


def _element(question: FormField) -> Block:
    if question.kind == "person":
        return {"type": "users_select"}
    fit = all(len(each) <= _LONGEST_OPTION_VALUE for each in question.options)
    if fit and 0 < len(question.options) <= _MOST_OPTIONS:
        options = [{"text": plain(text, 75), "value": it} for it, text in question.options.items()]
        several = question.kind == "choices"
        return {"type": "multi_static_select" if several else "static_select", "options": options}
    lines = question.kind == "text"
    return {"type": "plain_text_input", "multiline": lines, "max_length": _LONGEST_ANSWER}
