"""What the LangGraph nodes share with the LangChain middleware, whose agents are graphs too.

This is the only part of `langgraph/` that other folders may import, apart from its public names.
"""
