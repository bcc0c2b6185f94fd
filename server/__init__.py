"""What a LangGraph server offers: the assistant, and routes that read runs."""
