"""From stored deliveries to current conclusions."""

from functools import partial

from app.duplicates import embedding
from app.duplicates import update as duplicate_update
from app.jobs.kinds import Step
from app.pipeline import delivering, refresh

BACKLOG = [
    Step(10, delivering.process),
    Step(20, partial(refresh.refresh_some, limit=100)),
    Step(60, embedding.embed_some),
    Step(70, partial(duplicate_update.rank_some, limit=25)),
]
