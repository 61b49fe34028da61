"""Keep labels and the duplicate index ready, learn from maintainers, and run the replays asked for."""

from datetime import timedelta

from app.duplicates import indexes
from app.duplicates import update as duplicate_update
from app.labels import demotion, training
from app.pipeline import upgrade
from app.replay import replay_runs
from app.worker.kinds import Periodic, Step

BACKLOG = [
    Step(5, upgrade.notice),
    Step(15, indexes.warm),
    Step(18, duplicate_update.rank_recent),
    Step(55, replay_runs.replay_some),
]
SCHEDULE = [
    Periodic("review-labels", timedelta(minutes=5), demotion.review),
    Periodic("train", timedelta(days=1), training.train_all, lease=timedelta(hours=1)),
]
