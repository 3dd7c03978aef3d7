"""False properties, each written once against the vocabulary of `benchmarks.libraries`.

The `held_out` modules show how well the engine does on cases that it was not tuned on. They lose
that worth once a change is made for their sake.
"""
