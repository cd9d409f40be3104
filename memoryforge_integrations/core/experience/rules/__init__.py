"""From a lesson's cases to the sentence that a model is shown. `compose.py` is the entry; no database."""
