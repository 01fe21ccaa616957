from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from impact_review.delivery.announcement import Announcement
from impact_review.delivery.slack.messages import SlackMessage
from impact_review.review import events
from impact_review.review.agenda.reminders import Reminders
from impact_review.templates.documents import as_markdown, as_text
from impact_review.templates.engine import Templates
from tests.support.history import briefed, pinned, played
from tests.support.plans import HEAD, INVITES, OWNER, a_plan, day
from tests.support.slack import check_blocks, pinged

HOSTILE = "p95 <200ms & <!channel> @here {{7*7}}"
MEMBERS = {OWNER: "U0OWNER", HEAD: "U0HEAD"}

texts = st.builds(
    lambda piece, times: (f"x{piece}" * times)[:10_000],
    st.sampled_from([HOSTILE, "&", "<@U0OTHER>", "@everyone ", "*_~`", "\n", "😀", "<"])
    | st.text(),
    st.sampled_from([1, 30, 5000]),
)


def message(review, event, images=None, folder=None):
    return SlackMessage(Templates(folder), Announcement(review, event), MEMBERS).message(
        images or {}
    )


def has_buttons(made):
    return any(block["type"] == "actions" for block in made.blocks)


def segmented(count):
    rows = [
        [str(day(number)), f"segment {each}", 20 if number < 1 else 60, 100]
        for number in range(-60, 31)
        for each in range(count)
    ]
    return {"invites": (("day", "segment", "numerator", "denominator"), rows)}


@pytest.mark.slow
@settings(max_examples=25)
@given(text=texts, title=texts, metrics=st.sampled_from([1, 4, 30]), charts=st.booleans())
def test_any_plan_fits_slack_and_pings_only_who_it_means_to(text, title, metrics, charts):
    rest = [
        INVITES | {"name": f"m{n}", "title": title[:300], "unit": text[:20]}
        for n in range(metrics - 1)
    ]
    plan = a_plan(title=title, hypothesis=text, metrics=[INVITES, *rest], questions=[text] * 3)
    review = briefed(pinned(plan), segmented(2))
    review = played(review, events.Noted(by=text[:60], text=text))
    for _ in range(2):
        due = Reminders(review).next_due()
        review = played(review, Reminders(review).event(due, due))
    decided = played(review, events.Decided(by=OWNER, decision="keep", reason=text))
    images = {
        each.name: events.Image(file_id="F0123456789", alt_text=text)
        for each in plan.metrics[: 8 * charts]
    }
    for state in (review, decided):
        for event in (each for each in state.events if each.announced):
            made = message(state, event, images)
            check_blocks(made.blocks)
            assert 0 < len(made.text) <= 4000
            meant = {MEMBERS[each] for each in Announcement(state, event).addressed_to}
            assert pinged({"text": made.text, "blocks": made.blocks}) == meant
            to_act_on = event is review.briefs[-1] or event.type == "reminded"
            leads_to_the_menu = event.type in ("pinned", "decided")
            assert has_buttons(made) == (leads_to_the_menu or (state is review and to_act_on))


def test_a_long_brief_is_shortened_and_keeps_its_figures_and_buttons():
    review = briefed(pinned(a_plan(hypothesis="word " * 620, metrics=[INVITES])), segmented(60))
    made = message(review, review.briefs[-1])
    check_blocks(made.blocks)
    assert has_buttons(made)
    for words in ("Shortened to fit Slack", "Observed *60.0%*", "Invites rose 40.0 pt"):
        assert words in str(made.blocks)


def test_a_hostile_title_is_shown_literally_everywhere():
    title = f"{HOSTILE} | *a* [b](c) <script>"
    review = briefed(pinned(a_plan(title=title, metrics=[INVITES | {"title": HOSTILE}])))
    brief, made = review.briefs[-1].brief, message(review, review.briefs[-1])
    assert title in made.blocks[0]["text"]["text"]
    assert "p95 &lt;200ms &amp; &lt;!channel&gt; @here {{7*7}}" in made.blocks[1]["text"]["text"]
    assert title in as_text(brief, 200)
    heading = MarkdownIt().parse(as_markdown(brief))[1]
    assert [(each.type, title in each.content) for each in heading.children] == [("text", True)]


def override(name, source):
    path = Path("ours", name)
    path.parent.mkdir(parents=True)
    path.write_text(source)
    return Path("ours").absolute()


def test_a_teams_template_is_used_and_still_gets_escaping_and_buttons():
    source = "{% call slack.notification() %}Ours{% endcall %}"
    source += "{% call slack.section() %}{{ brief.title }}{% endcall %}"
    review = briefed(pinned(a_plan(title="<!channel>")))
    made = message(review, review.briefs[-1], folder=override("slack/brief.j2", source))
    assert (made.text, made.blocks[0]["text"]["text"], has_buttons(made)) == (
        "Ours",
        "&lt;!channel&gt;",
        True,
    )


@pytest.mark.parametrize("source", ["{% if %}", "{{ brief.nonsense }}", "{{ 1 / 0 }}", ""])
def test_a_broken_template_falls_back_and_says_so(source):
    override("markdown/brief.md.j2", source)
    folder, review = override("slack/brief.j2", source), briefed(pinned())
    made = message(review, review.briefs[-1], folder=folder)
    assert made.text == message(review, review.briefs[-1]).text
    assert "slack/brief.j2 is broken" in str(made.blocks)
    page = as_markdown(review.briefs[-1].brief, templates=Templates(folder))
    assert page.startswith("# Day 30")
    assert "brief.md.j2 is broken" in page
