"""The arithmetic of release health. It knows no database."""
