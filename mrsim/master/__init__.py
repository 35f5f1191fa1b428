"""The master: a pure state machine that both engines drive."""
