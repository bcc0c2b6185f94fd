"""The chat model behind the `model` author and the baselines: its settings, client, failures and cost."""
