"""Twin in a project of your own. With Twin installed, run this in the folder:

API_KEYS='{"a-long-secret": "me"}' TWIN_CEILINGS='{"max_cost": 5}' langgraph dev
"""

from twin.server.assistant import assistant

# These hold for every caller. `model`, `author`, `prompts` and `nodes` can be your own.
graph = assistant(sandbox="local")
