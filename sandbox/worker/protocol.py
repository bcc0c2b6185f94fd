"""What host and supervisor say to each other, and the limits on a child.

Every message is lines of ASCII, because E2B carries text. A call is `<seconds> <fresh>` and then the request in JSON.
The supervisor says `<kind> <JSON>`.
"""

READY = b"ready"
REFUSED = b"refused"  # with the reason why children cannot be confined
REPLY = b"reply"  # with what the child wrote, which is not to be trusted
DIED = b"died"  # with the reason
LOST = b"lost"  # there is no child that holds the state of earlier calls

MIB = 1 << 20
MEMORY_LIMIT = 1792 * MIB
REPLY_LIMIT = 64 * MIB
OUTPUT_LIMIT = MIB
NESTING_LIMIT = 64
# Time limits count CPU time, so that a busy machine fails no twin. Code that sleeps is stopped at this many times them.
WALL_CLOCK_FACTOR = 10

GARBLED = "The code garbled the sandbox's reply. Do not write to or close file descriptors."
