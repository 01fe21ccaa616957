"""A team's copies of the release's templates, each of which signs what it renders.

A copy that fails is replaced by the built-in one, and a copy whose name is no longer looked for is
passed over in silence. Either way its signature is missing.
"""

import re

# Which copies each kind of output is made from.
SIGNED_BY = {
    "text": {"terminal/brief.txt.j2"},
    "markdown": {"markdown/brief.md.j2", "markdown/figures.md.j2"},
    "export": {"markdown/record.md.j2", "markdown/figures.md.j2", "markdown/digest.md.j2"},
    "init": {"terminal/review.yaml.j2", "terminal/settings.toml.j2"},
    "slack": {"slack/pin.j2", "slack/brief.j2", "slack/reminder.j2", "slack/notice.j2"},
    "front": {"html/layout.html.j2", "html/front.html.j2"},
    "totals": {"html/layout.html.j2", "html/totals.html.j2"},
    "review": {"html/layout.html.j2", "html/review.html.j2", "html/parts.html.j2"},
    "review with a brief": {"html/brief.html.j2"},
    "problem": {"html/layout.html.j2", "html/problem.html.j2"},
    "style": {"html/style.css.j2"},
}
SIGNED_SINCE_THE_SECOND = {
    "library": {"terminal/metric.yaml.j2"},
    "plain mail": {"terminal/mail.txt.j2"},
    "html mail": {"html/mail.html.j2"},
    "form": {"html/layout.html.j2", "html/form.html.j2"},
    "notice": {"html/layout.html.j2", "html/notice.html.j2"},
    "report page": {"html/layout.html.j2", "html/report.html.j2", "html/report_body.html.j2"},
    "html report": {"html/report_file.html.j2", "html/report_body.html.j2", "html/style.css.j2"},
    "markdown report": {"markdown/report.md.j2"},
}


def names_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*.j2")}


def copy_templates(source, target):
    for name in names_in(source):
        (target / name).parent.mkdir(exist_ok=True)
        (target / name).write_text(_signed(name, (source / name).read_text()))
    return target


def _signed(name, text):
    signature = f"signed({name})"
    if name.startswith("slack/"):
        return f"{text}{{% call slack.context() %}}{signature}{{% endcall %}}\n"
    # Of such a file, only what is inside a block or a macro is rendered.
    if "{% extends" in text or "{% macro" in text:
        return re.sub(r"{% (block main|macro .*) %}", rf"\g<0>{signature}", text)
    return f"{text}\n# {signature}\n"


def assert_made_from_copies(kind, output):
    apologies = re.findall(r".{0,60}is broken.{0,200}", output)
    assert not apologies, apologies[0]
    copies = (SIGNED_BY | SIGNED_SINCE_THE_SECOND)[kind]
    unused = copies - set(re.findall(r"signed\((\S+?)\)", output))
    assert not unused, f"The team's copies of {sorted(unused)} were not used"
