"""The `codex` and `claude` authors: coding agents, run headless through their SDKs, with only a role's tools."""
