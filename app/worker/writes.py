"""The bot's work: reading configuration files, obeying commands, and sending the outbox."""

from datetime import timedelta

from app.bot import commands, configuration, flake_issues, send, uploaded_runs
from app.worker.kinds import Periodic, Step

# A file that switches the bot off is read before anything more is sent.
BACKLOG = [
    Step(11, configuration.want_new_files),
    Step(12, configuration.read_files, remote=True),
    Step(13, commands.obey_some, remote=True),
    Step(14, send.send_some, remote=True),
    Step(15, uploaded_runs.follow_up_some),
    Step(40, flake_issues.consider_some),
]
SCHEDULE = [Periodic("configuration-files", timedelta(hours=6), configuration.want_every_file)]
