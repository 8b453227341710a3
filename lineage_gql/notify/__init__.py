"""Telling owners what a change hits. `messages` says what, and each channel, such as `webhook`, delivers it."""
