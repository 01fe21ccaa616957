"""The door from Slack: buttons, forms and the /impact command, over Socket Mode."""
