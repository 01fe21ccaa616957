"""An effect in words. The brief, the board, the report, the totals and MCP all use these."""

from impact_review.review.brief import Effect

EFFECTS: dict[Effect, str] = {
    "improved": "Improved",
    "improved_less": "Improved, by less than expected",
    "flat": "No clear change",
    "worsened": "Worsened",
    "cannot_tell": "Cannot tell",
    "no_sign_of_harm": "No sign of harm",
}
GOAL_EFFECTS = {effect: name for effect, name in EFFECTS.items() if effect != "no_sign_of_harm"}
IMPROVEMENTS = ("improved", "improved_less")
