"""The dashboard: a module for each group of pages. `rendering` has what they share."""

from fastapi import APIRouter

from app.discovery import modules_of

router = APIRouter(include_in_schema=False)
for _module in modules_of(__name__):
    if hasattr(_module, "router"):
        router.include_router(_module.router)
