"""The form that starts a review. Sent once, it shows a preview; sent again unchanged, it pins."""

from impact_review.frontends.new_review.drafting import draft
from impact_review.frontends.new_review.names import Suggestions
from impact_review.frontends.new_review.questions import form

__all__ = ["Suggestions", "draft", "form"]
