"""Running a server: its data folder, retention, backups, logs and metrics."""
