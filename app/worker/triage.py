"""From stored deliveries to current conclusions."""

from functools import partial

from app.deliveries import processing
from app.duplicates import embedding
from app.duplicates import update as duplicate_update
from app.pipeline import refresh
from app.worker.kinds import Step

BACKLOG = [
    Step(10, processing.process),
    Step(20, partial(refresh.refresh_some, limit=100)),
    Step(60, embedding.embed_some),
    Step(70, partial(duplicate_update.rank_some, limit=25)),
]
