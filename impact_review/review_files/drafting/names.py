"""What teams call their tables and columns, in snake case. In each list the likeliest is first."""

import re
from typing import Literal

Role = Literal[
    "units",
    "events",
    "payments",
    "subscriptions",
    "tickets",
    "requests",
    "exposures",
    "actions",
    "daily",
    "records",
]

# What a warehouse's conventions put around a table's own name.
_TRIMMINGS = re.compile(
    r"^((dim|fct|fact|stg|raw|src|tbl|app|auth|core|all|v|vw|mv)_)+|(_(v\d*|view|table|raw|export|\d+))+$"
)
A_COPY = re.compile(
    r"(^|_)(staging|stg|tmp|temp|old|legacy|backup|bak|archived?|copy|dev|sandbox|test|\d{4,8})(_|$)"
)

# Each is how a table's name ends, in the singular.
TABLES: dict[Role, tuple[str, ...]] = {
    "exposures": ("exposure|assignment|allocation|evaluation|impression|experiment_viewed",),
    "payments": (
        "payment|charge",
        "order|purchase|order_completed|sale",
        "transaction|invoice|booking",
    ),
    "subscriptions": ("subscription",),
    "tickets": ("ticket|support_(request|case|conversation)",),
    "requests": ("request|api_call|(request|api|http|access|server)_log",),
    "events": (
        "((product|user|usage|analytics|tracking|tracked|client|web)_)?(event|track)(_log|_stream)?",
        "((user|product)_)?(activity|action|interaction)(_log|_stream|_feed)?|clickstream|telemetry",
        "event|activity|analytic|usage|usage_log",
    ),
}
VISITS = "session|visit|login|page_?view"
# These hold what is done to a unit, or for it, and not what the unit chose to do.
PLUMBING = re.compile(
    r"token|password|secret|credential|auth|session|permission|role|setting|preference|profile"
    r"|notification|e?mail|webhook|stripe|job|queue|audit|log$|history|version|migration|address"
    r"|identit|device|membership|consent|flag|refund"
)

PEOPLE = (
    *("user", "customer", "member", "person", "profile", "player", "student", "learner"),
    *("patient", "subscriber", "shopper", "buyer", "client", "visitor", "distinct", "actor"),
    *("requester", "payer", "author", "creator", "created_by", "owner"),
)
GROUPS = (
    "account",
    "workspace",
    "organization",
    "organisation",
    "org",
    "company",
    "tenant",
    "team",
)
DEVICES = ("anonymous", "device")
_AN_ID = re.compile(r"(.+?)(_?id|_uuid|_uid|_key|_ref|_no)")
# A `client` is more often a platform.
_BARE = {*PEOPLE, *GROUPS} - {"client"}
OWN_KEY = ("id", "uuid|uid|pk", "(external|public)_id")

_UNITS_OF_TIME = r"(_(utc|tz|epoch|unix|s|sec|ms|millis|us|micros))*"
WHEN = rf"(_?(at|on|date|time|ts|timestamp|datetime|dt))?{_UNITS_OF_TIME}"
CREATED = rf"(\w+_)?(created?|creation|inserted){WHEN}"
SIGNED_UP = rf"(date_)?(sign(ed)?_?up|registered|registration|joined|first_seen){WHEN}|\w+_since"
HAPPENED = (
    rf"(occurred|happened|event|logged|recorded|tracked){WHEN}",
    rf"(timestamp|ts|time|at|datetime|when|epoch){_UNITS_OF_TIME}",
    CREATED,
)
TIMES: dict[Role, str] = {
    "payments": rf"(paid|payment|charged|purchased?|order(ed)?|placed){WHEN}",
    "subscriptions": rf"(subscribed|start(ed)?){WHEN}",
    "tickets": rf"(opened|submitted){WHEN}",
    "requests": rf"(request(ed)?|start(ed)?){WHEN}",
    "exposures": rf"(first_)?(exposed|exposure|assigned){WHEN}",
}
ANY_TIME = rf"(\w+_)?(at|on|date|day|time|ts|tstamp|timestamp|datetime|dt){_UNITS_OF_TIME}"
# A row's day must not change afterwards.
LATER = re.compile(
    r"updated|modified|deleted|last|expir|closed|resolved|solved|cancel|end(ed|s)?_|birth|sync"
    r"|loaded|due|refund|shipped|delivered|verified|confirmed|activated|trial|upgraded|churn"
)

EVENT = (
    "event_name|evt_name",
    "event|evt",
    "(action|activity)(_name)?|verb",
    "event_(type|key|kind|code|label|action)",
)
# These mean an event's name only in a table that is named for events.
MAYBE_EVENT = ("name", "(action_|activity_)?(type|kind)", "what|key|label")
FLAG = (
    "(feature_)?flag(_(key|name))?",
    "(experiment|feature|test)(_(key|name))?",
    "(flag|experiment)_id",
)
VARIANT = ("(variant|variation|arm|treatment)(_(key|name))?", "(varia(nt|tion)_id|bucket|group)")
_IN_MONEY = r"(_(in_)?(cents|pence|minor|micros|usd|eur|gbp))*"
AMOUNT = tuple(
    f"({each}){_IN_MONEY}"
    for each in (
        "amount_paid|paid_amount",
        "amount|revenue",
        "(order_|grand_)?total(_(amount|price))?|amount_total",
        "(gross|net|order)(_(amount|value))?|price|value|cents",
    )
)
DURATION = (
    r"(\w+_)?(duration|latency|elapsed|response_time|took)(_(in_)?(m?s|millis\w*|sec\w*|us|micros))?",
    r"(\w+_)?ms",
)
# In a file with a row a day, these number the rows or their days.
A_NUMBERED_LABEL = r"(\w+_)?(id|version)"
NO_FIGURE = (
    rf"{A_NUMBERED_LABEL}|(\w+_)?(index|timestamp|epoch)|ts|date"
    r"|(nth_)?(year|quarter|month|week|day|weekday)(_of_\w+)?"
)
# Days of these do not add up.
AN_AVERAGE = (
    r"(^|_)(rate|ratio|share|pct|percent\w*|avg|average|mean|median|per|ctr|aov|cp[acm]|roas|arpu"
    r"|position|score|p\d\d|latency)(_|$)|^(unit_)?price$"
)
# In a file of figures, the column that says what each row's figure is.
A_METRIC = "(metric|measure|kpi)(_name)?"
STATUS = "((payment|financial)_)?status", "(order_status|state)"
INTERNAL = r"(is_?)?(internal|test|staff|employee|bot|demo|qa)(_(user|account|order|traffic|flag))?"


def noun_of(table: str) -> str:
    """`dim_companies` lists each company."""
    name = _TRIMMINGS.sub("", table)
    noun = re.sub("(?<!s)s$", "", re.sub("ies$", "y", name))
    return re.sub("^(user_)?(sign_?up|registration)$", "user", noun).replace("people", "person")


def noun_in(column: str) -> str | None:
    """`account_id` names an account."""
    if column in _BARE:
        return column
    named = _AN_ID.fullmatch(column)
    return "user" if column in ("uid", "who") else named[1] if named else None
