"""The form that starts a review: its questions, and the plan and the preview that answers give."""

from impact_review.frontends.new_review.drafting import draft
from impact_review.frontends.new_review.names import Suggestions
from impact_review.frontends.new_review.questions import form

__all__ = ["Suggestions", "draft", "form"]
