"""Kills, a full disk, overload and time. docs/reliability.md explains each figure."""
