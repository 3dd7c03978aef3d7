"""`Spec`: a state machine and its requirements, searched whole or by random walks."""
