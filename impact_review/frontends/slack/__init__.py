"""Slack's buttons, forms and the /impact command, over Socket Mode."""
