"""Posts to Slack, through the incoming webhook that the operator sets."""
