"""The read-only dashboard as files. Start reading at `building.py`."""
