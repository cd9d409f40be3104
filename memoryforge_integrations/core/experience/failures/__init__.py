"""Reading how a tool call ended, from whatever it returned or raised. `classify.py` is the entry."""
