"""Sites that users keep, and what is known about each."""
