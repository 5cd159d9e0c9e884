"""Ranking a plan's provisions for a code. Serving never imports the `training` and `evaluation` sub-packages."""
