"""Reads the file that a user's own tracker wrote, and cuts the best boxes of each track."""
