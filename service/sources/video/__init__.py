"""Sources that cut crops out of video: recordings, with or without tracks, and live cameras."""
