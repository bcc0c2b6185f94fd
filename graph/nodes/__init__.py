"""One file per node. Each returns an update, whose `did` says what it did.

Observe and ExecuteChecked are handed the run. The others get only its workbench, which has no game in it.
"""
