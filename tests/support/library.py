"""A team's metric library, and the answers that start a review of it from a form."""

from tests.support.plans import INVITES, LAUNCH, TICKETS


def write_library(folder):
    folder.mkdir()
    for metric, keys in (
        (INVITES, "title: Teams that invite"),
        (TICKETS, "title: Support tickets\nguardrail: {rises_at_most: 25%}"),
    ):
        text = f"kind: {metric['kind']}\nsql: {metric['sql']}\n{keys}\n"
        (folder / f"{metric['name']}.yaml").write_text(text)
    return folder


def answers_for(team, **changes):
    """The title gives the team's id."""
    return {
        "title": team.id.replace("-", " ").capitalize(),
        "hypothesis": "More workspaces invite a teammate.",
        "goal": "invites",
        "direction": "rise",
        "amount": "3pp",
        "others": ["tickets"],
        "launch": str(LAUNCH),
    } | changes
