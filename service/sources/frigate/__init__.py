"""Frigate 0.18: its events over MQTT and HTTP, and following them into the gallery."""
