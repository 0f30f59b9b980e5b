"""What each call takes."""
