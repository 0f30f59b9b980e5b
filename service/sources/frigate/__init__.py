"""Frigate 0.14 and later: its events over MQTT and HTTP, and following them into the gallery."""
