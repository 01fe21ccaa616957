import pytest

from impact_review.delivery.slack.faults import SlackFault
from impact_review.delivery.slack.workspace import Identity


def test_identity_is_asked_for_once(slack, workspace):
    expected = Identity(
        slack.team, slack.url, slack.bot_user_id, slack.bot_id, frozenset(slack.scopes)
    )

    assert [workspace.identity(), workspace.identity()] == [expected, expected]
    assert len(slack.calls) == 1


def test_a_channel_is_known_by_name_or_id_and_remembered(slack, workspace, growth):
    spellings = ["#growth", "growth", "#Growth", growth]

    assert {workspace.channel_id(each) for each in spellings * 2} == {growth}
    assert len(slack.calls) == len(spellings)


@pytest.mark.parametrize("private", [False, True])
def test_a_channel_is_found_beyond_the_first_page(slack, workspace, private):
    slack.page_size = 2
    ids = [slack.add_channel(f"#team-{number}", private=private) for number in range(5)]

    assert workspace.channel_id("#team-4") == ids[4]


def test_a_channel_works_as_soon_as_the_bot_is_invited(slack, workspace):
    with pytest.raises(SlackFault, match="invite the bot to #elsewhere") as raised:
        workspace.channel_id("#elsewhere")
    slack.invite("#elsewhere")

    assert raised.value.kind == "needs_person"
    assert workspace.channel_id("#elsewhere") == slack.channel_id("#elsewhere")


def test_only_private_channels_need_the_scope_for_them(slack, workspace, growth):
    slack.scopes.remove("groups:read")
    slack.add_channel("#leads", private=True)

    assert workspace.channel_id("#growth") == growth
    with pytest.raises(SlackFault, match="groups:read"):
        workspace.channel_id("#leads")


def test_a_name_is_looked_up_again_once_its_channel_is_archived(slack, workspace):
    old = workspace.channel_id("#growth")
    slack.channel(old).update(is_archived=True, name="growth-old")
    new = slack.add_channel("#growth")

    with pytest.raises(SlackFault, match="archived"):
        workspace.post(old, key="brief", text="Day 7", blocks=[])

    assert workspace.channel_id("#growth") == new


def test_a_member_is_known_by_address_or_id_and_remembered(slack, workspace):
    member = slack.member_id("product@example.com")

    assert {workspace.member_id(each) for each in ["Product@example.com", member] * 2} == {member}
    assert len(slack.calls) == 2
    assert workspace.email(member) == "product@example.com"


@pytest.mark.parametrize("person", ["nobody@example.com", "U99999999", "somebody", ""])
def test_a_stranger_is_none(workspace, person):
    assert workspace.member_id(person) is None
    assert workspace.email(person) is None


def test_somebody_who_joins_later_is_found(slack, workspace):
    assert workspace.member_id("new@example.com") is None
    member = slack.add_member("new@example.com")

    assert workspace.member_id("new@example.com") == member


def test_somebody_who_left_is_none(slack, workspace):
    member = slack.member_id("eng@example.com")
    slack.members[member]["deleted"] = True

    assert [workspace.member_id(member), workspace.member_id("eng@example.com")] == [None, None]


def test_a_missing_scope_is_not_taken_for_a_stranger(slack, workspace):
    slack.scopes.remove("users:read.email")

    with pytest.raises(SlackFault, match=r"users:read\.email"):
        workspace.member_id("product@example.com")
    with pytest.raises(SlackFault, match=r"users:read\.email"):
        workspace.email(slack.member_id("product@example.com"))
